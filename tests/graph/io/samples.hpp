#pragma once

// One weighted, undirected graph in each format: 1-2:0.5 and 2-3:2, and where the format allows a fourth node alone.

#include <reprise/graph/read.hpp>

#include <array>

namespace reprise::graph {

struct SampleFile {
  Format format;
  const char* name;
  std::string_view text;
};

inline constexpr std::array kSampleFiles{
    SampleFile{Format::edge_list, "g.txt", "% sym posweighted\n% 2 3 3\n1 2 0.5\n2 3 2\n"},
    SampleFile{Format::csv, "g.csv", "Roads\n\nsource,target,weight,note\n1,2,0.5,\"a, \"\"b\"\"\"\n2,3,2,7\n"},
    SampleFile{Format::tsv, "g.tsv", "from node\tto node\tcost\n1\t2\t0,5\n2\t3\t2\n"},
    SampleFile{Format::matrix_market, "g.mtx",
               "%%MatrixMarket matrix coordinate real symmetric\n% c\n4 4 2\n1 2 .5\n\n2 3 2\n"},
    SampleFile{Format::metis, "g.graph", "% c\n4 2 011 1\n7 2 0.5\n8 1 0.5 3 2\n9 2 2\n6\n"},
    SampleFile{Format::dimacs, "g.col", "c a note\np edge 4 2\nn 1 5\ne 1 2 0.5\n\ne 2 3 2\n"},
    SampleFile{Format::gml, "g.gml", R"(Creator "x"
graph
[
  node [ id 1 label "a &amp; &#233;" graphics [ x 1.5 ] ]
  edge [ source 1 target 2 weight 0.5 ]
  node [ id 2 ] node [ id 3 ] node [ id 4 ] # a note
  edge [ weight 2 target 3 source 2 ]
]
)"},
    SampleFile{Format::graphml, "g.graphml", R"(<?xml version="1.0" encoding="UTF-8"?>
<graphml><key id="w" for="edge" attr.name="weight" attr.type="double"><default>2</default></key>
<key id="k" for="all" attr.name="big" attr.type="boolean"/>
<graph edgedefault="undirected"><node id="1"><data key="k">true</data></node><node id="2"/><node id="3"/><node id="4"/>
<edge source="1" target="2"><data key="w">0.5</data></edge><edge source="2" target="3"/></graph></graphml>
)"},
};

}  // namespace reprise::graph

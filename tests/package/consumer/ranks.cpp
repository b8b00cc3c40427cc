// A job of one rank, which needs no launcher.

#include <reprise/collective.hpp>

int main() { return reprise::Communicator({.device = "reference"}).size() == 1 ? 0 : 1; }

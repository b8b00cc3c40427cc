#include "cli/json.hpp"

#include <nlohmann/json.hpp>

namespace reprise::cli {
namespace {

using Json = nlohmann::ordered_json;

Json describe(const DeviceInfo& device) {
  Json json;
  json["name"] = device.name;
  json["description"] = device.description;
  json["driver"] = device.driver;
  json["kind"] = name_of(device.kind);
  json["memory_bytes"] = device.memory_bytes;
  json["max_buffer_bytes"] = device.max_buffer_bytes;
  json["max_shared_bytes"] = device.max_shared_bytes;
  json["max_group_size"] = device.max_group_size;
  json["subgroup_size"] = device.subgroup_size;
  json["compute_units"] = device.compute_units;
  json["flushes_subnormals"] = device.flushes_subnormals;
  json["has_f64"] = device.has_f64;
  return json;
}

// A driver's strings need not be UTF-8.
std::string text_of(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

}  // namespace

std::string_view name_of(DeviceKind kind) {
  switch (kind) {
    case DeviceKind::discrete_gpu: return "discrete_gpu";
    case DeviceKind::integrated_gpu: return "integrated_gpu";
    case DeviceKind::cpu: return "cpu";
    case DeviceKind::software: break;
  }
  return "software";
}

std::string to_json(const DeviceList& list) {
  Json json{{"devices", Json::array()}, {"missing", Json::array()}};
  for (const DeviceInfo& device : list.devices) json["devices"].push_back(describe(device));
  for (const MissingBackend& backend : list.missing) {
    json["missing"].push_back({{"name", backend.name}, {"reason", backend.reason}, {"remedy", backend.remedy}});
  }
  return text_of(json);
}

std::string to_json(const DeviceInfo& device, std::span<const Figure> figures) {
  Json json{{"device", describe(device)}, {"figures", Json::array()}};
  for (const Figure& figure : figures) {
    json["figures"].push_back({{"name", figure.name}, {"value", figure.value}, {"unit", figure.unit}});
  }
  return text_of(json);
}

}  // namespace reprise::cli

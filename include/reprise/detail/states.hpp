#pragma once

// The library's own classes, to which its handles point. Unlike all else in these headers, they are not exported.

namespace reprise::detail {

/// The library's own way into its handles.
struct Handles;

struct ColumnState;
class CommunicatorState;
class DeviceState;
struct GraphState;
struct KernelState;
class LayoutState;
class PendingRead;
class RecordingState;
class Residency;
struct ScalarBody;
class Storage;
class StreamState;

namespace tensors {
class Array;
struct Insides;
}  // namespace tensors

}  // namespace reprise::detail

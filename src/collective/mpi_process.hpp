#pragma once

// MPI as a whole: its start and end, its errors, and how to wait for it.

#include <mpi.h>
#include <reprise/detail/function_ref.hpp>
#include <reprise/types.hpp>

namespace reprise::collective {

/// Starts MPI unless the program has. Throws `invalid_state` if it has ended.
void start_mpi();
bool has_mpi_ended();

/// Throws `invalid_state`, in MPI's words, unless `status` is success.
void check_mpi(int status);

/// `count` as MPI takes it. Throws `too_large` past 2^31 - 1.
int mpi_count(u64 count);

/// Returns once `is_done()`. It gives its core away meanwhile, since the rank that it waits for may need it.
void wait_politely(detail::FunctionRef<bool()> is_done);

/// A datatype of so many bytes, so that counts are of elements.
class OpaqueType {
 public:
  explicit OpaqueType(u32 size_bytes);
  OpaqueType(const OpaqueType&) = delete;
  OpaqueType& operator=(const OpaqueType&) = delete;
  ~OpaqueType() { MPI_Type_free(&type_); }

  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

}  // namespace reprise::collective

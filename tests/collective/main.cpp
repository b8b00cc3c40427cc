// Every rank runs every test, in one job.

#include <gmock/gmock.h>
#include <mpi.h>

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  int threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threads);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}

! Each thread sums into its own element of an allocatable array.
program tally
  use omp_lib
  implicit none
  integer(8), allocatable :: partial(:)
  integer :: me, i

  allocate(partial(0:1), source=0_8)
  !$omp parallel private(me, i) num_threads(2)
  me = omp_get_thread_num()
  do i = 1, 30000000
    !$omp atomic
    partial(me) = partial(me) + 1
  end do
  !$omp end parallel
  print *, sum(partial)
end program

/* For CUDA sources, where clang has no OpenMP header and cannot read gcc's. The functions are those of libgomp. */
#ifndef GRIDSTEP_OMP_H
#define GRIDSTEP_OMP_H

extern "C" {
int omp_get_max_threads();
int omp_get_num_procs();
int omp_get_num_threads();
int omp_get_thread_num();
int omp_in_parallel();
void omp_set_dynamic(int is_dynamic);
void omp_set_num_threads(int count);
double omp_get_wtick();
double omp_get_wtime();
}

#endif

//! Shared virtual memory, coarse-grained and fine-grained.

use crate::api::check_with;

const HELPERS: &str = r#"
static void run(const char *name, void *pointer, size_t items) {
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    OK(clSetKernelArgSVMPointer(kernel, 0, pointer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    OK(clReleaseKernel(kernel));
}
#define MAP(pointer, flags, size) OK(clEnqueueSVMMap(queue, CL_TRUE, flags, pointer, size, 0, NULL, NULL))
#define UNMAP(pointer) OK(clEnqueueSVMUnmap(queue, pointer, 0, NULL, NULL))
static int freed;
static void free_all(cl_command_queue on, cl_uint count, void **pointers, void *data) {
    for (cl_uint k = 0; k < count; k++, freed++) clSVMFree(context, pointers[k]);
}
"#;

#[test]
fn pointers_mean_the_same_to_host_and_kernels() {
    check_with(
        HELPERS,
        r#"
        int *coarse = clSVMAlloc(context, 0, 400, 0), seven = 7, copy[100];
        OK(clEnqueueSVMMemFill(queue, coarse, &seven, 4, 400, 0, NULL, NULL));
        run("count", coarse + 10, 90);
        MAP(coarse, CL_MAP_READ | CL_MAP_WRITE, 400);
        ASSERT(coarse[9] == 7 && coarse[10] == 8 && coarse[99] == 8);
        coarse[0] = 100;
        UNMAP(coarse);

        cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 400, coarse, NULL), plain = ints(100);
        launch(queue, "count", buffer, 1, NULL);
        OK(clEnqueueWriteBuffer(queue, plain, CL_TRUE, 0, 400, coarse, 0, NULL, NULL));
        ASSERT(int_at(plain, 0) == 101);
        ASSERT(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 400, 0, NULL, NULL, NULL) == coarse && coarse[0] == 101);
        OK(clEnqueueUnmapMemObject(queue, buffer, coarse, 0, NULL, NULL));

        int **fine = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0);
        *fine = coarse + 5;
        run("follow", fine, 1);
        OK(clEnqueueSVMMemcpy(queue, CL_TRUE, copy, coarse, 400, 0, NULL, NULL));
        ASSERT(copy[5] == 1 && copy[6] == 7);
        run("expose", fine, 1);
        OK(clEnqueueSVMFree(queue, 1, (void **)&coarse, free_all, NULL, 0, NULL, NULL));
        OK(clFinish(queue));
        ASSERT(*fine == (int *)fine && freed == 1);
        clSVMFree(context, fine);

        int *flag = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4, 0);
        *flag = 0;
        run("await", flag, 1);
        usleep(20000);
        __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
        OK(clFinish(queue));
        "#,
    );
}

#[test]
fn misuse_of_shared_memory_is_found() {
    let run = check_with(
        HELPERS,
        r#"
        int *coarse = clSVMAlloc(context, 0, 16, 0), local[8];
        coarse[0] = 1; // expect: access-violation
        ASSERT(!clSVMAlloc(context, CL_MEM_SVM_ATOMICS, 4, 0)); // expect: api-misuse
        ASSERT(clEnqueueSVMMemcpy(queue, CL_TRUE, local, coarse, 32, 0, NULL, NULL) == CL_INVALID_VALUE); // expect: api-misuse
        ASSERT(clSetKernelArgSVMPointer(clCreateKernel(program, "count", NULL), 0, local) == CL_INVALID_ARG_VALUE); // expect: api-misuse
        ASSERT(clEnqueueSVMUnmap(queue, coarse, 0, NULL, NULL) == CL_INVALID_VALUE); // expect: api-misuse
        OK(clEnqueueSVMMemcpy(queue, CL_FALSE, coarse, local, 16, 0, NULL, NULL)); // expect: use-after-free
        clSVMFree(context, coarse); // expect: use-after-free
        clSVMFree(context, coarse); // expect: api-misuse
        "#,
    );
    run.assert_says("the host touches shared memory that it has not mapped");
}

#[test]
fn kernels_are_checked_on_shared_memory() {
    let (scratch, _) = crate::api::host(
        HELPERS,
        r#"
        int *fresh = clSVMAlloc(context, 0, 16, 0), *small = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 0);
        int *gone = clSVMAlloc(context, 0, 16, 0);
        clSVMFree(context, gone);
        run("count", fresh, 4);
        run("evens", small + 1, 3);
        run("odds", gone, 1);
        MAP(fresh, CL_MAP_WRITE, 16);
        run("signal", fresh, 1);
        OK(clFinish(queue));
        "#,
    );
    let kinds: Vec<String> =
        scratch.run(&["--disable=leak"], &["./host"]).kinds().iter().map(|kind| kind.to_string()).collect();
    assert_eq!(kinds, ["uninitialized", "out-of-bounds", "use-after-free", "access-violation"]);
}

//! Intel's unified shared memory, which SYCL's runtime is built on.

use crate::api::check_with;
use gridstep_report::Kind;

const FUNCTIONS: &str = r#"
    #include <CL/cl_ext.h>
    #define USM(name) ((name##INTEL_fn)clGetExtensionFunctionAddressForPlatform(platform(), #name "INTEL"))
    static cl_platform_id platform(void) {
        cl_platform_id found;
        OK(clGetPlatformIDs(1, &found, NULL));
        return found;
    }
    static cl_uint type_of(const void *pointer) {
        cl_uint type;
        OK(USM(clGetMemAllocInfo)(context, pointer, CL_MEM_ALLOC_TYPE_INTEL, sizeof type, &type, NULL));
        return type;
    }
    static void count(int *data, size_t items) {
        cl_kernel kernel = clCreateKernel(program, "count", NULL);
        OK(USM(clSetKernelArgMemPointer)(kernel, 0, data));
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    }"#;

#[test]
fn all_three_kinds_work() {
    let body = r#"
        int *on_host = USM(clHostMemAlloc)(context, NULL, 32, 0, NULL), plain[8];
        int *on_device = USM(clDeviceMemAlloc)(context, device, NULL, 32, 0, NULL);
        int *shared = USM(clSharedMemAlloc)(context, device, NULL, 32, 64, NULL);
        ASSERT(type_of(on_host + 7) == CL_MEM_TYPE_HOST_INTEL && type_of(on_device) == CL_MEM_TYPE_DEVICE_INTEL);
        ASSERT(type_of(shared) == CL_MEM_TYPE_SHARED_INTEL && type_of(plain) == CL_MEM_TYPE_UNKNOWN_INTEL);
        ASSERT(!USM(clDeviceMemAlloc)(context, device, NULL, 0, 0, NULL));
        OK(USM(clEnqueueMemFill)(queue, on_device, &(int){5}, 4, 32, 0, NULL, NULL));
        count(on_device + 4, 4);
        OK(USM(clEnqueueMemcpy)(queue, CL_FALSE, shared, on_device, 32, 0, NULL, NULL));
        count(shared, 8);
        OK(USM(clEnqueueMigrateMem)(queue, shared, 32, 0, 0, NULL, NULL));
        OK(USM(clEnqueueMemcpy)(queue, CL_TRUE, on_host, shared, 32, 0, NULL, NULL));
        ASSERT(on_host[3] == 6 && shared[4] == 7);
        OK(USM(clEnqueueMemFill)(queue, plain, &(int){9}, 4, 32, 0, NULL, NULL));
        count(on_host, 1);
        OK(USM(clMemBlockingFree)(context, on_host));
        ASSERT(plain[7] == 9);
        OK(USM(clMemFree)(context, on_device) | USM(clMemFree)(context, shared) | USM(clMemFree)(context, NULL));"#;
    check_with(FUNCTIONS, body).assert_clean();
}

#[test]
fn its_misuse_is_found() {
    let body = r#"
        int *data = USM(clSharedMemAlloc)(context, device, NULL, 32, 0, NULL), plain[16];
        ASSERT(USM(clEnqueueMemcpy)(queue, CL_TRUE, plain, data + 1, 32, 0, NULL, NULL)); // expect: api-misuse
        ASSERT(USM(clMemFree)(context, data + 1)); // expect: api-misuse
        count(data, 8); // expect: use-after-free
        OK(USM(clMemFree)(context, data)); // expect: use-after-free
        ASSERT(USM(clMemBlockingFree)(context, data)); // expect: api-misuse
        ASSERT(USM(clMemBlockingFree)(context, plain)); // expect: api-misuse"#;
    let functions = FUNCTIONS.replace("0, NULL, NULL));\n    }", "0, NULL, NULL)); // expect: use-after-free\n    }");
    let run = check_with(&functions, body);
    run.assert_says("the call uses 32 bytes of `src_ptr`, and there are only 28").assert_says("has been freed already");
    assert_eq!(run.kinds().into_iter().filter(|&kind| kind == Kind::UseAfterFree).count(), 1);
}

//! Image formats and types that go beyond plain channels in a 2D image.

use crate::api::check_with;

const HELPERS: &str = r#"
static cl_mem image_of(cl_uint order, cl_uint type, cl_image_desc shape, void *pixels) {
    cl_mem image = clCreateImage(context, pixels ? CL_MEM_COPY_HOST_PTR : 0, &(cl_image_format){order, type}, &shape, pixels, &error);
    OK(error);
    return image;
}
#define ONE_PIXEL (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1}

static void run(const char *source, cl_mem first, cl_mem second) {
    cl_program built = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(built, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
    cl_kernel kernel = clCreateKernel(built, "k", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof first, &first) | clSetKernelArg(kernel, 1, sizeof second, &second));
    OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
}

/* Reads a pixel as percentages, writes it to another image, and demands the same bits there. */
static void round_trip(cl_uint order, cl_uint type, cl_uint bits, int red, int green, int blue, int alpha) {
    cl_mem image = image_of(order, type, ONE_PIXEL, &bits), copy = image_of(order, type, ONE_PIXEL, NULL), colour = ints(4);
    run("kernel void k(image2d_t from, global int4 *to) { *to = convert_int4_rte(100 * read_imagef(from, (int2)0)); }", image, colour);
    ASSERT(int_at(colour, 0) == red && int_at(colour, 1) == green && int_at(colour, 2) == blue && int_at(colour, 3) == alpha);
    run("kernel void k(image2d_t from, write_only image2d_t to) { write_imagef(to, (int2)0, read_imagef(from, (int2)0)); }", image, copy);
    cl_uint copied = 0;
    OK(clEnqueueReadImage(queue, copy, CL_TRUE, (size_t[3]){0}, (size_t[]){1, 1, 1}, 0, 0, &copied, 0, NULL, NULL));
    ASSERT(copied == bits);
}
"#;

#[test]
fn packed_and_curved_formats_keep_their_colours() {
    check_with(
        HELPERS,
        r#"
        round_trip(CL_RGB, CL_UNORM_SHORT_565, 31 << 11 | 21 << 5, 100, 33, 0, 100);
        round_trip(CL_RGBx, CL_UNORM_SHORT_555, 31 << 5 | 3, 0, 100, 10, 100);
        round_trip(CL_RGB, CL_UNORM_INT_101010, 341 << 20 | 1023, 33, 0, 100, 100);
        round_trip(CL_RGBA, CL_UNORM_INT_101010_2, 1023u << 22 | 341 << 2 | 2, 100, 0, 33, 67);
        round_trip(CL_ABGR, CL_UNORM_INT8, 0xff660033, 100, 40, 0, 20);
        round_trip(CL_sRGBA, CL_UNORM_INT8, 0x80ff0580, 22, 0, 100, 50);
        round_trip(CL_sBGRA, CL_UNORM_INT8, 0xff0000bc, 0, 0, 50, 100);
        "#,
    );
}

#[test]
fn depth_volumes_and_images_in_buffers_work() {
    check_with(
        HELPERS,
        r#"
        cl_mem depth = image_of(CL_DEPTH, CL_UNORM_INT16, ONE_PIXEL, NULL);
        OK(clEnqueueFillImage(queue, depth, &(float){0.5}, (size_t[3]){0}, (size_t[]){1, 1, 1}, 0, NULL, NULL));
        cl_image_desc cube = {CL_MEM_OBJECT_IMAGE3D, 2, 2, 2};
        cl_mem volume = image_of(CL_R, CL_SIGNED_INT32, cube, NULL), buffer = ints(8);
        run("kernel void k(image2d_depth_t from, write_only image3d_t to) { write_imagei(to, (int4)(1, 0, 1, 0), (int4)(100 * read_imagef(from, (int2)0))); }", depth, volume);

        cl_image_desc in_buffer = {CL_MEM_OBJECT_IMAGE2D, 3, 2, .image_row_pitch = 16, .buffer = buffer};
        run("kernel void k(image3d_t from, write_only image2d_t to) { write_imagei(to, (int2)(2, 1), read_imagei(from, (int4)(1, 0, 1, 0))); }", volume, image_of(CL_R, CL_SIGNED_INT32, in_buffer, NULL));
        ASSERT(int_at(buffer, 6) == 50);
        in_buffer.image_height = 3;
        ASSERT(!clCreateImage(context, 0, &(cl_image_format){CL_R, CL_FLOAT}, &in_buffer, NULL, NULL)); // expect: api-misuse
        "#,
    );
}

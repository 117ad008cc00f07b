import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = """
kernel void square(global float *a) {
    int i = get_global_id(0);
    a[i] = i * i;
}
"""
program = cl.Program(context, source).build()
squares = cl.Buffer(context, cl.mem_flags.READ_WRITE, 64 * 4)
program.square(queue, (64,), None, squares)
queue.finish()
print("done")

// run: formats 1 1
kernel void formats(void) {
    printf("%d %i %u %x %X %o %c %s %%\n", -1, 2, -3, 255, 255, 8, 'a', "text");
    printf("[%5d] [%-5d] [%05d] [%+d] [%#x] [%.3d] [%8.3s] [%-4c]\n", 42, 42, 42, 42, 42, 7, "abcdef", 'z');
    printf("%hhd %hd %ld %lu\n", 200, 70000, -1L << 40, -1L);
    printf("%f %.2e %g %G %a %8.3f\n", 1.5f, 12345.678f, 0.0001f, 1e20, 1.0f, -M_PI_F);
    printf("%f %f\n", INFINITY, NAN);
    printf("%v4hlf | %#v2hhx | %v3hld | %v2ld\n", (float4)(1, 2, 3, 4), (uchar2)(250, 251), (int3)(-1, 0, 1), (long2)(5, -6));
}

// run: in_order_of_work_items 6 2
kernel void in_order_of_work_items(void) {
    printf("item %d\n", (int)get_global_id(0));
}

// run: only_once_despite_a_fresh_start 4 1 zero:1
kernel void only_once_despite_a_fresh_start(global int *tickets) {
    printf("before\n");
    printf("ticket %d\n", atomic_inc(tickets));
}

// run: despite_a_fault 1 1 zero:1
kernel void despite_a_fault(global int *data) {
    printf("before the fault\n");
    data[1] = 1; // expect: out-of-bounds
    printf("after it\n");
}

// The math library, against the host's. nvcc needs --extended-lambda.
#include "check.h"

#include <cuComplex.h>
#include <math_constants.h>

static const std::vector<double> inputs = {0,    -0.0, 1e-30, 0.001, 0.3,  -0.3, 0.5, 0.75,     -0.99,     1,  -1,
                                           1.25, 2.5,  -3.5,  7,     19.5, 26,   80,  INFINITY, -INFINITY, NAN};

template <class Function> __global__ void evaluate(Function function, double* values) {
    values[threadIdx.x] = function(values[threadIdx.x]);
}

template <class Function, class Reference>
void compare(const char* name, Function function, Reference reference, double tolerance, double floor) {
    DeviceArray<double> values(inputs);
    evaluate<<<1, inputs.size()>>>(function, values.data);
    const std::vector<double> found = values.read();
    for (size_t index = 0; index < inputs.size(); index++) {
        const double expected = reference(inputs[index]);
        if (near(found[index], expected, tolerance) || fabs(found[index] - expected) <= floor) continue;
        printf("%s at %g is %.17g, not %.17g\n", name, inputs[index], found[index], expected);
        host_failures++;
    }
}

// `floor` is the absolute error that is allowed near a zero of the function.
#define COMPARE(Real, device, host, tolerance, floor) \
    compare( \
        #device, [] __device__(Real x) -> double { return device; }, [](Real x) -> double { return Real(host); }, \
        tolerance, floor)
#define LIKE(name, arguments, host) \
    COMPARE(double, name arguments, host, 1e-14, 1e-300), COMPARE(float, name##f arguments, host, 2e-6, 1e-37)
#define SAME(name, arguments) LIKE(name, arguments, name arguments)
#define UNARY(name) SAME(name, (x)), COMPARE(float, std::name(x), std::name(x), 2e-6, 1e-37)
#define BESSEL(name, arguments) \
    COMPARE(double, name arguments, name arguments, 1e-13, 1e-11), \
        COMPARE(float, name##f arguments, name arguments, 1e-5, 1e-5)

void against_the_host() {
    UNARY(acos), UNARY(acosh), UNARY(asin), UNARY(asinh), UNARY(atan), UNARY(atanh), UNARY(cbrt), UNARY(ceil);
    UNARY(cos), UNARY(cosh), UNARY(erf), UNARY(erfc), UNARY(exp), UNARY(exp2), UNARY(expm1), UNARY(fabs), UNARY(floor);
    UNARY(lgamma), UNARY(log), UNARY(log10), UNARY(log1p), UNARY(log2), UNARY(logb), UNARY(nearbyint), UNARY(rint);
    UNARY(round), UNARY(sin), UNARY(sinh), UNARY(sqrt), UNARY(tan), UNARY(tanh), UNARY(tgamma), UNARY(trunc);
    SAME(exp10, (x)), SAME(ilogb, (x)), SAME(ldexp, (x, 5)), SAME(scalbn, (x, -3)), SAME(scalbln, (x, 4));
    SAME(atan2, (x, -2)), SAME(copysign, (2, x)), SAME(fdim, (x, 1)), SAME(fmax, (x, 1)), SAME(fmin, (x, 1));
    SAME(fmod, (x, 2)), SAME(hypot, (x, 3)), SAME(pow, (x, 3)), SAME(pow, (1.5f, x)), SAME(remainder, (x, 2));
    SAME(fma, (x, x, 1));
    BESSEL(j0, (x)), BESSEL(j1, (x)), BESSEL(y0, (x)), BESSEL(y1, (x));
    // At zero, a real GPU gives NaN and the wrong infinity for the higher orders.
    BESSEL(jn, (5, x + 0.125f)), BESSEL(yn, (3, x + 0.125f));

    SAME(rsqrt, (x)), SAME(rcbrt, (x)), SAME(sinpi, (x)), SAME(cospi, (x));
    LIKE(normcdf, (x), erfcl(-x / sqrtl(2)) / 2);
    LIKE(rhypot, (x, 3), 1 / hypot(x, 3.0));
    LIKE(norm3d, (x, 3, 4), hypot(x, 5.0));
    LIKE(rnorm4d, (x, 1, 2, 2), 1 / hypot(x, 3.0));
}

__host__ __device__ void on_both_sides() {
    CHECK(near(erfinv(0.3), 0.27246271472675443, 1e-14) && near(erfinvf(-0.99f), -1.8213866, 1e-6));
    CHECK(near(erfcinv(1e-100), 15.065574702592645, 1e-14) && near(erfcinv(1.75), -0.8134198475976185, 1e-14));
    CHECK(near(normcdfinv(0.975), 1.959963984540054, 1e-14) && erfinv(1.0) == INFINITY && isnan(erfinv(2.0)));
    CHECK(near(erfcx(2.0), 0.2553956763105057, 1e-14) && near(erfcx(100.0), 0.005641613782989433, 1e-14));
    CHECK(min(-1, 2) == -1 && min(-1, 2u) == 2 && max(1.5f, 2.25) == 2.25 && max(0.5f, NAN) == 0.5f);
    CHECK(llmax(1ll << 40, 1) == 1ll << 40 && umin(3, 4) == 3 && max(size_t(3), size_t(4)) == 4);

    const cuDoubleComplex a = make_cuDoubleComplex(3, 4), b = make_cuDoubleComplex(1, -2);
    CHECK(cuCreal(cuCmul(a, b)) == 11 && near(cuCimag(cuCdiv(a, b)), 2, 1e-15) && near(cuCabs(a), 5, 1e-15));
    CHECK(cuCimagf(cuConjf(cuComplexDoubleToFloat(cuCfma(a, b, a)))) == -2);
}

__global__ void on_the_device(int two) {
    on_both_sides();
    static_assert(sizeof(sqrt(1.0f)) == 4 && sizeof(sqrt(1)) == 8 && sizeof(pow(1.0f, 1.0)) == 8, "overloads");
    CHECK(near(pow(two, 10), 1024, 1e-15) && near(pow(1.5f, two), 2.25, 1e-6) && sqrt(two * 8) == 4);
    CHECK(abs(-two) == 2 && std::abs(-2.5f) == 2.5f && llabs(-(1ll << 40)) == 1ll << 40);
    CHECK(lrintf(2.5f) == 2 && lround(2.5) == 3 && llrint(-3.5) == -4 && llroundf(-0.5f) == -1);
    CHECK(isnan(nanf("")) && isinf(CUDART_INF_F) && !std::isfinite(CUDART_NAN) && signbit(CUDART_NEG_ZERO));
    CHECK(nextafterf(1, 2) == 1 + 0x1p-23f && CUDART_PI == M_PI && CUDART_LN2_F == float(M_LN2));
    CHECK(near(cyl_bessel_i0(2.0), 2.2795853023360673, 1e-14) && near(cyl_bessel_i1f(-20), -42454973.4, 1e-6));

    int exponent, quotient;
    float whole, sine, cosine;
    CHECK(frexp(48.0, &exponent) == 0.75 && exponent == 6 && modff(-2.25f, &whole) == -0.25f && whole == -2);
    CHECK(remquo(11.0, 3.0, &quotient) == -1 && quotient % 8 == 4);
    sincosf(0.5f, &sine, &cosine);
    CHECK(near(sine, 0.47942554, 1e-6) && near(cosine, 0.87758256, 1e-6));
    sincospif(1.5f, &sine, &cosine);
    const double sides[] = {2, 3, 6};
    CHECK(sine == -1 && cosine == 0 && near(norm(3, sides), 7, 1e-15));
}

int main() {
    against_the_host();
    on_both_sides();
    on_the_device<<<1, 1>>>(2);
    return finish();
}

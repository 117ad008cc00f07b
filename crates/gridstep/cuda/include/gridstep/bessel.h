// Bessel functions. The formulas are in chapter 9 of Abramowitz and Stegun.
#pragma once

#include "math_extras.h"

namespace __gridstep {

constexpr double euler_gamma = 0.5772156649015329;

// J and Y of orders 0 and 1, and J of one further order.
struct bessel_values {
    double first[2], second[2], first_of_order;
};

// Hankel's expansions, which are exact for x from 25 on.
__GRIDSTEP_DEVICE bessel_values bessel_far(double x) {
    bessel_values values = {};
    const double scale = 1 / (root_pi * sqrt(x)), sum = sin(x) + cos(x), difference = sin(x) - cos(x);
    for (int order = 0; order < 2; order++) {
        double p = 0, q = 0, term = 1;
        for (int k = 1; k < 30; k += 2) {
            p += term;
            term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
            q += term;
            term *= ((2 * k + 1) * (2 * k + 1) - 4 * order) / (8 * (k + 1) * x);
        }
        const double cosine = order ? difference : sum, sine = order ? -sum : difference;
        values.first[order] = scale * (p * cosine - q * sine);
        values.second[order] = scale * (p * sine + q * cosine);
    }
    return values;
}

// Miller's recurrence down from an order at which J is negligible, and Neumann's series for Y.
__GRIDSTEP_DEVICE bessel_values bessel_near(int order, double x) {
    const double highest = fmax(double(order), x);
    double current = 1, above = 0, wanted = 0, total = 0, series_0 = 0, series_1 = 0;
    for (int k = int(highest + 20 + 12 * cbrt(highest)) / 2; k > 0; k--) {
        const double odd = 4 * k / x * current - above, weight = (k & 1 ? -1.0 : 1.0) / k;
        if (order / 2 == k) wanted = order & 1 ? above : current;
        total += 2 * current, series_0 += weight * current, series_1 += weight * (odd - above);
        above = odd, current = (4 * k - 2) / x * odd - current;
        // Only ratios matter, so the values are kept near 1.
        const double shrink = ldexp(1.0, -ilogb(fabs(above) + fabs(current)));
        above *= shrink, current *= shrink, wanted *= shrink, total *= shrink, series_0 *= shrink, series_1 *= shrink;
    }
    total += current;
    const double zeroth = current / total, first = above / total, logarithm = log(x / 2) + euler_gamma;
    return {{zeroth, first},
            {2 / pi * (logarithm * zeroth - 2 * series_0 / total),
             2 / pi * (logarithm * first - zeroth / x + series_1 / total)},
            order == 0 ? zeroth : order == 1 ? first : wanted / total};
}

// The recurrence upwards, which is stable for Y, and for J while the order is below x.
__GRIDSTEP_DEVICE double bessel_raised(double below, double current, int order, double x) {
    for (int k = 1; k < order && isfinite(current); k++) {
        const double next = 2 * k / x * current - below;
        below = current, current = next;
    }
    return order == 0 ? below : current;
}

// Below this the first term of each series is exact, and Miller's recurrence could overflow.
constexpr double bessel_tiny = 1e-20;

__GRIDSTEP_DEVICE double bessel_first(int order, double x) {
    if (order < 0 || x != x) return __builtin_nan("");
    const double size = fabs(x), sign = order & 1 ? copysign(1.0, x) : 1;
    if (isinf(x)) return 0;
    if (size < bessel_tiny) return sign * pow(size / 2, double(order)) / tgamma(order + 1.0);
    if (size < 25 || order > size) return sign * bessel_near(order, size).first_of_order;
    const bessel_values far = bessel_far(size);
    return sign * bessel_raised(far.first[0], far.first[1], order, size);
}

__GRIDSTEP_DEVICE double bessel_second(int order, double x) {
    if (order < 0 || !(x >= 0)) return __builtin_nan("");
    if (isinf(x)) return 0;
    if (x < bessel_tiny) return bessel_raised(2 / pi * (log(x / 2) + euler_gamma), -2 / pi / fabs(x), order, x);
    const bessel_values values = x < 25 ? bessel_near(0, x) : bessel_far(x);
    return bessel_raised(values.second[0], values.second[1], order, x);
}

// The power series of I, whose terms all have one sign.
__GRIDSTEP_DEVICE double bessel_modified(int order, double x) {
    if (x != x) return x;
    double term = order ? x / 2 : 1, sum = term;
    for (int k = 1; fabs(term) > fabs(sum) * 1e-17; k++) {
        term *= x / (2 * k) * (x / (2 * (k + order)));
        sum += term;
    }
    return sum;
}

} // namespace __gridstep

#define __GRIDSTEP_BESSEL(Real, suffix) \
    __GRIDSTEP_DEVICE Real jn##suffix(int order, Real x) { return Real(__gridstep::bessel_first(order, x)); } \
    __GRIDSTEP_DEVICE Real yn##suffix(int order, Real x) { return Real(__gridstep::bessel_second(order, x)); } \
    __GRIDSTEP_DEVICE Real j0##suffix(Real x) { return jn##suffix(0, x); } \
    __GRIDSTEP_DEVICE Real j1##suffix(Real x) { return jn##suffix(1, x); } \
    __GRIDSTEP_DEVICE Real y0##suffix(Real x) { return yn##suffix(0, x); } \
    __GRIDSTEP_DEVICE Real y1##suffix(Real x) { return yn##suffix(1, x); } \
    __GRIDSTEP_DEVICE Real cyl_bessel_i0##suffix(Real x) { return Real(__gridstep::bessel_modified(0, x)); } \
    __GRIDSTEP_DEVICE Real cyl_bessel_i1##suffix(Real x) { return Real(__gridstep::bessel_modified(1, x)); }
__GRIDSTEP_BESSEL(double, )
__GRIDSTEP_BESSEL(float, f)
#undef __GRIDSTEP_BESSEL

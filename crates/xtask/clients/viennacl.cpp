// Runs the named check of ViennaCL against the host's own arithmetic, or lists the checks.
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/coordinate_matrix.hpp>
#include <viennacl/ell_matrix.hpp>
#include <viennacl/fft.hpp>
#include <viennacl/hyb_matrix.hpp>
#include <viennacl/linalg/bicgstab.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/direct_solve.hpp>
#include <viennacl/linalg/gmres.hpp>
#include <viennacl/linalg/inner_prod.hpp>
#include <viennacl/linalg/jacobi_precond.hpp>
#include <viennacl/linalg/lu.hpp>
#include <viennacl/linalg/norm_inf.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/linalg/sum.hpp>
#include <viennacl/sliced_ell_matrix.hpp>

#include <functional>

namespace algebra = viennacl::linalg;
using Vector = viennacl::vector<double>;
using Matrix = viennacl::matrix<double>;

const unsigned SIZE = 70;

Vector ramp() {
    std::vector<double> values(SIZE);
    for (unsigned k = 0; k < SIZE; k++) values[k] = k;
    Vector vector(SIZE);
    viennacl::copy(values, vector);
    return vector;
}

// 4 on the diagonal, and -1 beside it.
template <typename Sparse> const Sparse &banded() {
    std::vector<std::map<unsigned, double>> rows(SIZE);
    for (unsigned k = 0; k < SIZE; k++) {
        rows[k][k] = 4;
        if (k) rows[k][k - 1] = rows[k - 1][k] = -1;
    }
    static Sparse matrix;
    viennacl::copy(rows, matrix);
    return matrix;
}

Matrix dense() {
    std::vector<std::vector<double>> rows(SIZE, std::vector<double>(SIZE));
    for (unsigned k = 0; k < SIZE; k++) {
        rows[k][k] = 4;
        if (k) rows[k][k - 1] = rows[k - 1][k] = -1;
    }
    Matrix matrix(SIZE, SIZE);
    viennacl::copy(rows, matrix);
    return matrix;
}

bool near(Vector a, const Vector &b) {
    a -= b;
    return algebra::norm_inf(a) < 1e-4;
}

// What the banded matrix makes of the ramp.
Vector product() {
    Vector expected = 2.0 * ramp();
    expected[0] = -1;
    expected[SIZE - 1] = 3.0 * SIZE - 2;
    return expected;
}

template <typename Sparse> bool multiplies() { return near(algebra::prod(banded<Sparse>(), ramp()), product()); }

template <typename Solver> bool solves() {
    return near(algebra::solve(banded<viennacl::compressed_matrix<double>>(), product(), Solver()), ramp());
}

const std::map<std::string, std::function<bool()>> CHECKS = {
    {"dot", [] { return algebra::inner_prod(ramp(), ramp()) == (SIZE - 1) * SIZE * (2 * SIZE - 1) / 6.0; }},
    {"scan", [] {
         Vector sums = ramp();
         algebra::inclusive_scan(sums);
         return sums[SIZE - 1] == SIZE * (SIZE - 1) / 2.0 && sums[4] == 10.0;
     }},
    {"gemv", [] { return near(algebra::prod(dense(), ramp()), product()); }},
    {"gemm", [] {
         Matrix band = dense(), square = algebra::prod(band, viennacl::trans(band));
         return near(algebra::prod(square, ramp()), algebra::prod(band, product()));
     }},
    {"lu", [] {
         Matrix factors = dense();
         Vector solution = product();
         algebra::lu_factorize(factors);
         algebra::lu_substitute(factors, solution);
         return near(solution, ramp());
     }},
    {"compressed", multiplies<viennacl::compressed_matrix<double>>},
    {"coordinate", multiplies<viennacl::coordinate_matrix<double>>},
    {"ell", multiplies<viennacl::ell_matrix<double>>},
    {"sliced_ell", multiplies<viennacl::sliced_ell_matrix<double>>},
    {"hybrid", multiplies<viennacl::hyb_matrix<double>>},
    {"cg", solves<algebra::cg_tag>},
    {"bicgstab", solves<algebra::bicgstab_tag>},
    {"gmres", solves<algebra::gmres_tag>},
    {"jacobi", [] {
         auto &matrix = banded<viennacl::compressed_matrix<double>>();
         algebra::jacobi_precond<viennacl::compressed_matrix<double>> preconditioner(matrix, algebra::jacobi_tag());
         return near(algebra::solve(matrix, product(), algebra::cg_tag(), preconditioner), ramp());
     }},
    {"fft", [] {
         Vector signal = ramp(), spectrum(SIZE), back(SIZE);
         viennacl::fft(signal, spectrum);
         bool has_sum = std::fabs(spectrum[0] - SIZE / 2 * (SIZE / 2 - 1.0)) < 1e-4;
         viennacl::ifft(spectrum, back);
         return has_sum && near(back, ramp());
     }},
};

int main(int argc, char **argv) {
    if (argc > 1) return !CHECKS.at(argv[1])();
    for (auto &check : CHECKS) std::cout << check.first << "\n";
}

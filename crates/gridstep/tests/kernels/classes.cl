// options: -cl-std=CLC++2021
#define CHECK(holds) if (!(holds)) printf("wrong at line %d\n", __LINE__)

template <typename T, int N> struct Row {
    T cells[N];
    Row(T first) { for (T &cell : cells) cell = first++; }
    T &operator[](int index) { return cells[index]; }
    template <typename F> T fold(F combine) const {
        T total = cells[0];
        for (int k = 1; k < N; k++) total = combine(total, cells[k]);
        return total;
    }
};

struct Counted {
    int &count;
    Counted(int &count) : count(count) { count++; }
    ~Counted() { count--; }
};

struct Derived : Row<float, 2>, Counted {
    Derived(int &count) : Row(0.5f), Counted(count) {}
};

Row<int, 3> constructed_first(10);

namespace geometry {
constexpr int square(int side) { return side * side; }
}

// run: classes 4 2
kernel void classes() {
    int count = 0, weight = get_global_id(0);
    {
        Derived derived(count);
        CHECK(count == 1 && derived[1] == 1.5f);
    }
    Row<int, 4> row(1);
    CHECK(count == 0 && row.fold([&](int a, int b) { return a + weight * b; }) == 1 + 9 * weight);
    CHECK(constructed_first[2] == 12 && geometry::square(weight) == weight * weight);
}

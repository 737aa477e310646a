file: driver.cpp
build: c++ -O1 -o driver driver.cpp
run: ./driver
source: |
  #include <cstdio>
  #include <cstdlib>
  #include <cstring>
  #include <vector>

  #define main port_main
  #include "@PORT@"
  #undef main
  #undef int

  template <class Values> void show(Values &&y, int d) {
      for (int j = 0; j < d; j++) std::printf("%.17g\n", double(y[j]));
  }

  int main(int argc, char **argv) {
      const int d = (argc - 3) / 3;
      const double eps = std::atof(argv[2]);
      std::vector<double> x, gamma;
      for (int j = 0; j < d; j++) x.push_back(std::atof(argv[3 + j])), gamma.push_back(std::atof(argv[3 + d + j]));
      @CALLS@
  }
call: if (!std::strcmp(argv[1], "@NAME@")) { @CODE@ }
fixtures:
  exercise.cpp:
    calls:
      KeepsOutput.forward: KeepsOutput norm{gamma}; norm.forward(x); show(norm.output, d);
  c_header.h:
    language: c
    calls:
      rms_norm: double, RESULT(rms_norm(d, x, gamma, eps))
  tensors.cpp:
    calls:
      with_statistics: |
        auto tensor = [&](auto &values) { return Tensor({values.begin(), values.end()}, {size_t(d)}); };
        show(std::get<1>(with_statistics(tensor(x), tensor(gamma), eps)), d);
  awkward.cpp:
    calls:
      fixed: |
        std::array<double, 64> row, weight;
        for (int j = 0; j < d; j++) row[j] = x[j], weight[j] = gamma[j];
        show(fixed(row, weight, eps), d);

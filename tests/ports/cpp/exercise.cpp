#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "rows.hpp"

using namespace std;

int d;
double eps;

// expect: error load with --op rms_norm --function uses_globals saying d, which only main sets
void uses_globals(vector<double> &x, vector<double> &weight) { scale_row(x, x, weight, d, eps); }

// expect: pass with --function RMSNorm.forward --tier core
class RMSNorm {
    int d;
    double eps;
    string name;
    vector<double> weight;

  public:
    RMSNorm(const string &name, int d, mt19937 &generator, double eps = 1e-6) : d(d), eps(eps), name(name) {
        for (int j = 0; j < d; j++) weight.push_back(generator());
    }
    void forward(vector<double> &x) { scale_row(x, x, weight, d, eps); }
};

// expect: pass with --function KeepsOutput.forward --op rms_norm --tier core
struct KeepsOutput {
    vector<double> weight, output;
    void forward(vector<double> &x) {
        output.resize(x.size());
        scale_row(output, x, weight, x.size(), 1e-6);
    }
};

// expect: error bind with --function Flagged.forward --op rms_norm saying no parameter or field
struct Flagged {
    vector<double> weight;
    bool ready = false;
    void forward(vector<double> &x) {
        if (!ready) weight.assign(x.size(), 1);
        ready = true;
        scale_row(x, x, weight, x.size(), 1e-6);
    }
};

int main() { cin >> d >> eps; }

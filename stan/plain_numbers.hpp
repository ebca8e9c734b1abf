// Joins Stan functions of plain numbers, compiled apart, to each other and to Stan's sampler.
#include <dlfcn.h>
#define ENTRY(name) extern "C" [[gnu::visibility("default")]] void name(const double* x, int nx, const double* y, int ny, int flag, double* out)
using Numbers = Eigen::Ref<const Eigen::VectorXd>;
#define EXPORT(name) ENTRY(name) { const auto r = name##_model_namespace::name(Eigen::VectorXd::Map(x, nx), Eigen::VectorXd::Map(y, ny), flag, nullptr); std::copy_n(r.data(), r.size(), out); }
ENTRY(likelihood);
inline Eigen::VectorXd call_likelihood(const Eigen::VectorXd& x, const Numbers& y, int size, std::ostream*) {
  Eigen::VectorXd out(size);
  likelihood(x.data(), x.size(), y.data(), y.size(), 1, out.data());
  return out;
}
template <typename Point> stan::return_type_t<Point> log_density(const Point& point, const Numbers& y, std::ostream*) {
  static const auto hierarchy = reinterpret_cast<decltype(&likelihood)>(dlsym(dlopen("./model.so", RTLD_NOW), "hierarchy"));
  const Eigen::VectorXd x = stan::math::value_of(point);
  Eigen::VectorXd out(x.size() + 1);
  hierarchy(x.data(), x.size(), y.data(), y.size(), 1, out.data());
  if constexpr (stan::is_constant<Point>::value) return out[0];
  else return stan::math::precomputed_gradients(out[0], stan::math::to_array_1d(point), std::vector<double>(out.begin() + 1, out.end()));
}

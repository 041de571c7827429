// Lets tch 0.26 compile against a libtorch from 2.14 on, which lacks four functions that it wraps.
// nilm calls none of them. See docs/install.md.
#include <stdexcept>
#include <tuple>

namespace torch {
template <class T, class... Rest> T cholesky(const T &, Rest &&...) { throw std::runtime_error("removed"); }
template <class T, class... Rest> T cholesky_out(const T &, Rest &&...) { throw std::runtime_error("removed"); }
template <class T, class... Rest> std::tuple<T, T> qr(const T &, Rest &&...) { throw std::runtime_error("removed"); }
template <class T, class... Rest> std::tuple<T, T> qr_out(const T &, Rest &&...) { throw std::runtime_error("removed"); }
}

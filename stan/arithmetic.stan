// Functions in plain arithmetic, which a compiler can run on several series at once. A call to the
// C library would stop that.

real eighth_power(real x) {
  return square(square(square(x)));
}

// exp(x) for x <= 0, to 1e-11 absolute: a series in x / 64, squared six times.
real small_exp(real x) {
  real y = (x > -40 ? x : -40.0) * (1.0 / 64);
  real y2 = y * y;
  real e = (1 + y) + y2 * ((0.5 + y * (1.0 / 6)) + y2 * (1.0 / 24 + y * (1.0 / 120) + y2 * (1.0 / 720)));
  return eighth_power(eighth_power(e));
}

// exp(x) for |x| <= 700, to 1e-9 relative, and to 1e-12 for |x| <= 100. It is constant beyond.
real quick_exp(real x) {
  real y = (x > 700 ? 700.0 : (x < -700 ? -700.0 : x)) * (1.0 / 2048);
  real y2 = y * y;
  real y4 = y2 * y2;
  real e = (1 + y) + y2 * (0.5 + y * (1.0 / 6))
           + y4 * (1.0 / 24 + y * (1.0 / 120) + y2 * (1.0 / 720 + y * (1.0 / 5040))
                   + y4 * (1.0 / 40320 + y * (1.0 / 362880) + y2 * (1.0 / 3628800)));
  return square(square(eighth_power(eighth_power(eighth_power(e)))));
}

real quick_sigmoid(real x) {
  return 1 / (1 + quick_exp(-x));
}

// Phi(-x) exp(x^2 / 2) for 0 <= x <= 9, to 1e-12: a least-squares fit at Chebyshev points.
real normal_tail(real x) {
  real s = (4 - x) / (4 + x);
  return 0.09441064130190534 + s * (0.1703977215496215 + s * (0.12437925535887945
         + s * (0.07170740724461785 + s * (0.030864803244290768 + s * (0.00849209813792413
         + s * (0.0005075746491368525 + s * (-0.0006388517905536905 + s * (-0.00018725046089863886
         + s * (4.582020339963007e-05 + s * (2.8662003336801915e-05 + s * (-5.378578185316191e-06
         + s * (-3.6213115332634516e-06 + s * 1.1184486158207671e-06))))))))))));
}

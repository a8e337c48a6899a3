#include "app/bench/primitives/samples.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/random.hpp"

namespace ctrugpu::primitives {
namespace {

using Values = std::vector<i64>;

constexpr RingShape kEesRing = {Ees::kRing, Ees::kN, Ees::kQ};

// Random values in [min, max]. Their slight bias does not matter for test operands.
Values uniform(int count, i64 min, i64 max) {
  std::vector<u32> words(count);
  fill_random({reinterpret_cast<u8*>(words.data()), words.size() * sizeof(u32)});
  Values values(count);
  for (int i = 0; i < count; i++) values[i] = min + words[i] % (max - min + 1);
  return values;
}

// Stores the values as `padded` integers of `bytes` each. The defaults give the layout of a Row.
void append(std::vector<u8>& column, const Values& values, int bytes, size_t padded = 0) {
  const size_t end = column.size() + bytes * round_up(std::max(padded, values.size()), kRowMultiple);
  for (const i64 value : values) {
    for (int i = 0; i < bytes; i++) column.push_back(static_cast<u8>(value >> 8 * i));
  }
  column.resize(end);
}

// a + scale * b, modulo q.
Values plus(Values a, i64 scale, const Values& b, i64 q) {
  for (size_t i = 0; i < a.size(); i++) a[i] = positive_mod(a[i] + scale * b[i], q);
  return a;
}

Values schoolbook(const Values& a, const Values& b, RingShape shape) {
  const size_t n = shape.n;
  const bool sums_fit = shape.q < 1 << 24;
  Values wide(2 * n);
  for (size_t i = 0; i < n; i++) {
    if (a[i] == 0) continue;
    for (size_t j = 0; j < n; j++) wide[i + j] += sums_fit ? a[i] * b[j] : a[i] * b[j] % shape.q;
  }
  for (size_t i = 2 * n - 2; i >= n; i--) {
    wide[i - n] += shape.ring == Ring::kNegacyclic ? -wide[i] : wide[i];
    if (shape.ring == Ring::kPrime) wide[i - n + 1] += wide[i];
  }
  wide.resize(n);
  for (i64& value : wide) value = positive_mod(value, shape.q);
  return wide;
}

// ---- NTRUEncrypt ----

Values constant(i64 value) {
  Values values(Ees::kN);
  values[0] = value;
  return values;
}

// A ternary polynomial with that many ones and as many minus ones, whose places it adds to a list.
Values fixed_weight(int ones, Values& places) {
  Values order(Ees::kN);
  std::iota(order.begin(), order.end(), 0);
  const Values draws = uniform(2 * ones, 0, ~u32{0});
  Values values(Ees::kN);
  for (int i = 0; i < 2 * ones; i++) {
    std::swap(order[i], order[i + draws[i] % (Ees::kN - i)]);
    values[order[i]] = i < ones ? 1 : -1;
    places.push_back(order[i]);
  }
  return values;
}

// r or F: its coefficients, and the record that a back end takes.
struct Blinding {
  Values values;
  std::vector<u8> record;

  explicit Blinding(bool product_form) {
    Values places;
    values = fixed_weight(product_form ? ProductForm::kOnes : Ees::kOnes, places);
    if (product_form) {
      values = schoolbook(values, fixed_weight(ProductForm::kOnes, places), kEesRing);
      values = plus(values, 1, fixed_weight(ProductForm::kOnes, places), Ees::kQ);
    }
    append(record, product_form ? places : values, product_form ? 2 : 1);
  }
};

// 1 / f modulo q if there is one. Modulo 2 it is f^(2^(n-1) - 2), by Itoh and Tsujii's chain; Newton's
// iteration lifts that.
Values inverse_of(const Values& f) {
  constexpr RingShape kBinary = {Ees::kRing, Ees::kN, 2};
  constexpr unsigned kOnesInExponent = Ees::kN - 2;
  const auto squared = [](const Values& a, i64 times) {
    const i64 step = power_mod(2, times, Ees::kN);
    Values moved(Ees::kN);
    for (int i = 0; i < Ees::kN; i++) moved[i * step % Ees::kN] = a[i];
    return moved;
  };
  Values power = f;
  for (int bit = static_cast<int>(std::bit_width(kOnesInExponent)) - 2; bit >= 0; bit--) {
    power = schoolbook(squared(power, kOnesInExponent >> (bit + 1)), power, kBinary);
    if ((kOnesInExponent >> bit & 1) != 0) power = schoolbook(f, squared(power, 1), kBinary);
  }
  Values inverse = squared(power, 1);
  for (i64 modulus = 2; modulus < Ees::kQ; modulus *= modulus) {
    inverse = schoolbook(inverse, plus(constant(2), -1, schoolbook(f, inverse, kEesRing), Ees::kQ), kEesRing);
  }
  return inverse;
}

struct NtruKeyPair {
  std::vector<u8> secret;  // F
  Values f;
  Values h;
};

NtruKeyPair ntru_key_pair(bool product_form) {
  for (;;) {
    const Blinding secret(product_form);
    const Values f = plus(constant(1), Ees::kP, secret.values, Ees::kQ);
    const Values inverse = inverse_of(f);
    if (schoolbook(f, inverse, kEesRing) != constant(1)) continue;
    Values places;
    const Values g = fixed_weight(Ees::kN / 3, places);
    return {secret.record, f, plus(constant(0), Ees::kP, schoolbook(g, inverse, kEesRing), Ees::kQ)};
  }
}

// ---- Transforms ----

Values evaluated(const Values& a, RingShape shape) {
  const i64 root = negacyclic_root(shape.n, shape.q);
  Values points(shape.n);
  for (int i = 0; i < shape.n; i++) points[i] = power_mod(root, 2 * bit_reversed(i, shape.n) + 1, shape.q);
  Values values(shape.n);
  for (int j = shape.n - 1; j >= 0; j--) {
    for (int i = 0; i < shape.n; i++) values[i] = (values[i] * points[i] + a[j]) % shape.q;
  }
  return values;
}

}  // namespace

Samples product_samples(Wanted wanted, RingShape shape, int max_small) {
  const int bytes = shape.q > 256 ? 2 : 1;
  Samples samples;
  Values large;
  for (size_t record = 0; record < wanted.count; record++) {
    const bool extreme = record == 1;
    if (wanted.has_own_key(record)) {
      large = uniform(shape.n, extreme ? shape.q - 1 : 0, shape.q - 1);
      append(samples.keys, large, bytes);
    }
    const Values small = uniform(shape.n, -max_small, extreme ? -max_small : max_small);
    append(samples.inputs, small, 1);
    append(samples.outputs, schoolbook(small, large, shape), bytes);
  }
  return samples;
}

Samples ntru_samples(Wanted wanted, bool product_form, bool decrypt) {
  Samples encryption;
  Samples decryption;
  NtruKeyPair pair;
  for (size_t record = 0; record < wanted.count; record++) {
    if (wanted.has_own_key(record)) {
      pair = ntru_key_pair(product_form);
      append(encryption.keys, pair.h, 2);
      decryption.keys.insert(decryption.keys.end(), pair.secret.begin(), pair.secret.end());
    }
    const Blinding r(product_form);
    const Values m = uniform(Ees::kN, -1, 1);
    const Values c = plus(schoolbook(r.values, pair.h, kEesRing), 1, m, Ees::kQ);
    Values decrypted = schoolbook(pair.f, c, kEesRing);
    for (i64& value : decrypted) value = centred_mod(centred_mod(value, Ees::kQ), Ees::kP);
    if (decrypted != m) throw Error(ErrorKind::kInternal, "an NTRUEncrypt sample does not decrypt");

    encryption.inputs.insert(encryption.inputs.end(), r.record.begin(), r.record.end());
    append(encryption.inputs, m, 1);
    append(encryption.outputs, c, 2);
    append(decryption.inputs, c, 2);
    append(decryption.outputs, m, 1);
  }
  return decrypt ? decryption : encryption;
}

Samples matrix_samples(Wanted wanted, int side, int vectors, int padded_vectors) {
  using Shape = MatrixProduct<1>;
  Samples samples;
  std::vector<std::vector<i16>> matrix(side);
  for (size_t record = 0; record < wanted.count; record++) {
    for (int row = 0; wanted.has_own_key(record) && row < Shape::kSide; row++) {
      const Values values = uniform(row < side ? side : 0, 0, Shape::kQ - 1);
      if (row < side) matrix[row].assign(values.begin(), values.end());
      append(samples.keys, values, 2, Shape::kSide);
    }
    for (int vector = 0; vector < padded_vectors; vector++) {
      const Values errors = uniform(vector < vectors ? side : 0, -Shape::kMaxError, Shape::kMaxError);
      const std::vector<i16> narrow(errors.begin(), errors.end());
      Values result(errors.size());
      for (size_t row = 0; row < result.size(); row++) {
        const i16* entries = matrix[row].data();
        result[row] =
            positive_mod(std::inner_product(narrow.data(), narrow.data() + side, entries, 0), Shape::kQ);
      }
      append(samples.inputs, errors, 1, Shape::kSide);
      append(samples.outputs, result, 2, Shape::kSide);
    }
  }
  return samples;
}

Samples transform_samples(Wanted wanted, RingShape shape, int value_bytes, Step step) {
  const i64 over_r = inverse_mod_prime(i64{1} << 8 * value_bytes, shape.q);
  Samples samples;
  Values key;
  Values key_values;
  for (size_t record = 0; record < wanted.count; record++) {
    const Values input = uniform(shape.n, record == 1 ? shape.q - 1 : 0, shape.q - 1);
    const Values values = evaluated(input, shape);
    if (step == Step::kForward) {
      append(samples.inputs, input, value_bytes);
      append(samples.outputs, values, value_bytes);
      continue;
    }
    if (wanted.has_own_key(record)) {
      key = uniform(shape.n, 0, shape.q - 1);
      key_values = evaluated(key, shape);
      if (step == Step::kPointwise) append(samples.keys, key_values, value_bytes);
    }
    Values products(shape.n);
    for (int i = 0; i < shape.n; i++) products[i] = key_values[i] * values[i] % shape.q * over_r % shape.q;
    append(samples.inputs, step == Step::kPointwise ? values : products, value_bytes);
    append(samples.outputs, step == Step::kPointwise ? products : schoolbook(key, input, shape), value_bytes);
  }
  return samples;
}

}  // namespace ctrugpu::primitives

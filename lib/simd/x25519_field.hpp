// This target's arithmetic modulo p = 2^255 - 19, as the struct Field.
//
// A value is a Factor or a Product. Its limb i has the weight 2^offset(i), and is below factor_bound(i) or
// product_bound(i). These functions take and give any value within those bounds:
//
//   multiply(Factor, Factor), square(Factor)    a Product
//   add, subtract(Product, Product)             a Factor
//   factor(Product)                             a Factor of the same value
//   add_a24_times(Product a, Factor b)          the Factor a + kA24 b
//   from_51(five limbs below 2^51)              a value that is both a Factor and a Product
//   to_51(Product)                              five limbs of any size, with the weights 2^(51 i)
#pragma once

#ifdef CTRUGPU_TARGET_AVX2
#include "simd/x25519_field32.hpp"
#else
#include "simd/x25519_field52.hpp"
#endif

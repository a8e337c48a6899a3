// NTRU-HPS's key generation. A warp's keys share one inversion, by Montgomery's trick: going up it multiplies
// them together, and going down it peels each inverse off that of the product. One chain modulo 6 serves
// for both f modulo 3 and g f modulo 2. Only f = 0 has no inverse, and no seed can be found that gives it.
#pragma once

#include "kernels/ntru_hps/inverse.cuh"
#include "kernels/ntru_hps/product.cuh"

namespace ctrugpu::kernels::ntru_hps {

template <class P, Cores kCores>
struct Keygen : RecordKernel<P> {
  static constexpr const char* kName = "NTRU-HPS keygen";

  // What the way up leaves for the way down.
  struct Link {
    Small<P> f;
    Small<P> g;
    Large<P> minus_gf;  // -3 g f
    Small<P> before;    // the product of the keys before this one, modulo 6
  };
  // A record's scratch: its coins, and then its link.
  struct alignas(16) Secrets {
    u8 bytes[std::max(sizeof(Coins<P>), sizeof(Link))];
  };

  struct Shared {
    Link link;
    Small<P> small;
    Large<P> chain;  // in [0, 6): the product so far, or on the way down its inverse
    Large<P> work;
    Product<P, kCores> product;
    LargeWriter<P> writer;
    ByteSource<2 * P::kTernaryBytes> ternaries;
  };

  static CTRUGPU_DEVICE void run(Shared& shared, const WarpTask& task) {
    const int count = task.count();
    Secrets* secrets = view_as<Secrets>(task.scratch) + task.first();
    if (lane_id() < count) {
      const size_t record = task.first() + lane_id();
      const auto seed = seed_of<P::kKeySeedBytes>(task.batch, record);
      using Half = LaneBytes<P::kSeedBytes>;
      store_bytes(task.batch.secrets[record] + P::kZOffset, Half::from(seed.word + Half::kWords));
      view_as<Coins<P>>(&secrets[lane_id()])->draw(Half::from(seed.word));
    }
    set(shared.chain, [](int i) { return i == 0 ? 1 : 0; });
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < count; i++) {
      if (i + 1 < count) prefetch_record<sizeof(Coins<P>)>(secrets[i + 1].bytes);
      go_up(shared, *view_as<Coins<P>>(&secrets[i]));
      copy(shared.link, *view_as<Link>(&secrets[i]));
    }
    invert_modulo_6<P>(shared.chain);
    CTRUGPU_NO_UNROLL
    for (int i = count - 1; i >= 0; i--) {
      if (i > 0) prefetch_record<sizeof(Link)>(secrets[i - 1].bytes);
      copy(*view_as<Link>(&secrets[i]), shared.link);
      wipe_objects(&secrets[i], 1);
      go_down(shared, task.batch.outputs[task.first() + i], task.batch.secrets[task.first() + i]);
    }
  }

 private:
  static CTRUGPU_DEVICE void go_up(Shared& shared, const Coins<P>& coins) {
    Link& link = shared.link;
    coins.sample_iid(link.f);
    coins.sample_fixed_weight(link.g);
    sync_warp();
    set(link.minus_gf, [&](int i) { return 3 * (1 - link.f.at[i]); });  // g Phi = 0, so this acts as -3f
    shared.product.template multiply<1>(link.g, link.minus_gf, link.minus_gf);
    set(link.before, [&](int i) { return shared.chain.at[i]; });
    multiply_chain(shared);
  }

  static CTRUGPU_DEVICE void multiply_chain(Shared& shared) {
    set(shared.small,
        [&](int i) { return residue_of_both(shared.link.f.at[i], shared.link.minus_gf.at[i]); });
    shared.product.template multiply<1>(shared.small, shared.chain, shared.chain);
    set(shared.chain, [&](int i) { return short_residue<6>(static_cast<i16>(shared.chain.at[i])); });
  }

  static CTRUGPU_DEVICE void go_down(Shared& shared, u8* public_key, u8* secret_key) {
    Link& link = shared.link;
    Large<P>& work = shared.work;
    shared.product.template multiply<1>(link.before, shared.chain, work);
    multiply_chain(shared);

    set(shared.small,
        [&](int i) { return centred_trit(static_cast<i16>(work.at[i] - work.at[P::kStored])); });
    pack_ternary<P>(link.f, shared.ternaries.bytes());
    pack_ternary<P>(shared.small, shared.ternaries.bytes() + P::kInverseOfFOffset);
    sync_warp();
    write_record<2 * P::kTernaryBytes>(secret_key, shared.ternaries);

    // Each Newton step doubles the number of correct bits. Before the last step, eight bits of every value
    // are enough.
    CTRUGPU_NO_UNROLL
    for (int bits = 1; bits < 8; bits *= 2) newton_step<1>(shared);
    newton_step<2>(shared);

    Large<P>& result = link.minus_gf;
    shared.product.template multiply<2>(link.g, work, result);
    shared.product.template multiply<2>(link.g, result, result);
    shared.writer.write(public_key, [&](int i) { return 9 * result.at[i]; });
    shared.product.template multiply<2>(link.f, work, result);
    shared.product.template multiply<2>(link.f, result, result);
    shared.writer.write(secret_key + P::kInverseOfHOffset,
                        [&](int i) { return result.at[i] - result.at[P::kStored]; });
  }

  // work = work (2 - 3 g f work).
  template <int kLimbs>
  static CTRUGPU_DEVICE void newton_step(Shared& shared) {
    Large<P>& work = shared.work;
    set(shared.small, [&](int i) { return work.at[i]; });
    shared.product.template multiply<kLimbs>(shared.small, shared.link.minus_gf, work);
    if (lane_id() == 0) work.at[0] += 2;
    shared.product.template multiply<kLimbs>(shared.small, work, work);
  }

  static CTRUGPU_DEVICE void copy(const Link& from, Link& to) {
    sync_warp();
    across_lanes<sizeof(Link) / sizeof(Quad)>([&](int i) { return view_as<Quad>(&from)[i]; },
                                              [&](int i, const Quad& quad) { view_as<Quad>(&to)[i] = quad; });
    sync_warp();
  }
};

}  // namespace ctrugpu::kernels::ntru_hps

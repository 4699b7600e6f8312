// Runs a pointwise program. An instruction is decoded once for a whole chunk of elements, and the
// threads of a block share nothing.
#ifndef __CUDACC__
// Nothing reads the exception flags, and keeping them exact stops choices from being vectorised.
#pragma GCC optimize("no-trapping-math", "fp-contract=off")
#endif

#include "chunks.h"
#include "draws.h"
#include "pointwise_arithmetic.h"

namespace godali {
namespace {

constexpr int kThreads = 256;
static_assert(GODALI_POINTWISE_TILE % kChunk == 0);

// Word is uint32_t, or uint64_t for programs with values that need it. They give equal results.
template <class Word>
struct Machine {
  using Signed = std::make_signed_t<Word>;
  static constexpr bool kWide = sizeof(Word) == 8;

  alignas(kChunkAlignment) Word a[kChunk], b[kChunk];
  uint32_t start;
  int count;

  template <class T, class Function>
  GODALI_HD void map(Function f) {
    each_slot(count, [&](int i) { a[i] = to_word<Word>(f(from_word<T>(a[i]))); });
  }

  template <class T, class Function>
  GODALI_HD void zip(Function f) {
    each_slot(count,
              [&](int i) { a[i] = to_word<Word>(f(from_word<T>(b[i]), from_word<T>(a[i]))); });
  }

  GODALI_HD void assign(Word* __restrict__ to, const Word* __restrict__ from) const {
    each_slot(count, [&](int i) { to[i] = from[i]; });
  }

  GODALI_HD void extend(int kind, int size) {
    const int unused = 8 * (sizeof(Word) - size);
    if (kind == GODALI_SIGNED)
      return map<Word>([&](Word x) { return Signed(x << unused) >> unused; });
    map<Word>([&](Word x) { return x & ~Word(0) >> unused; });
  }

  GODALI_HD void look_up(uint64_t address, int size, Word last) {
    as_size<Word>(size, address, [&](const auto* table) {
      map<Word>([&](Word index) { return table[lesser(index, last)]; });
    });
  }

  GODALI_HD void mix_pixel(const float* m, int i) {
    const float x = from_word<float>(a[i]), y = from_word<float>(a[i + 1]);
    const float z = from_word<float>(a[i + 2]);
    GODALI_UNROLL
    for (int c = 0; c < 3; c++) {
      a[i + c] = to_word<Word>(m[4 * c] * x + m[4 * c + 1] * y + m[4 * c + 2] * z + m[4 * c + 3]);
    }
  }

  GODALI_HD void mix(const godali_operand& matrices) {
    const Cursor cursor = seek(matrices, start);
    const bool one_matrix = cursor.column + count <= matrices.extent[0] && matrices.stride[0] == 0;
    float m[12];
    const auto load = [&](uint32_t offset) {
      GODALI_UNROLL
      for (int k = 0; k < 12; k++) m[k] = at<const float>(matrices.address)[offset + k];
    };
    load(cursor.offset);
#ifdef __CUDACC__
    GODALI_UNROLL
    for (int i = 0; i < kChunk; i += 3) {
#else
    for (int pixel = 0; one_matrix && pixel < count / 3; pixel++) mix_pixel(m, 3 * pixel);
    for (int i = 0; !one_matrix && i < count; i += 3) {
#endif
      if (!one_matrix && i < count) load(seek(matrices, start + i).offset);
      mix_pixel(m, i);
    }
  }

  GODALI_HD void draw(int op, uint64_t key) {
    if (op == GODALI_OP_UNIFORM) return map<Word>([&](Word i) { return draw_uniform(key, i); });
    if (op == GODALI_OP_NORMAL) return map<Word>([&](Word i) { return draw_normal(key, i); });
    each_used_slot(count, [&](int i) {
      a[i] = to_word<Word>(draw_poisson(key, a[i], from_word<float>(b[i])));
    });
  }

  // Gives what elementary does, for its commonest uses, in a form that the host can vectorise.
  template <class T>
  GODALI_HD bool vectorised(int op) {
#ifndef __CUDACC__
    using real::inline_exp, real::inline_logarithm, real::kLn2;
    int squares = 0, fractional = 0;
    each_slot(op == GODALI_OP_POW ? count : 0, [&](int i) {
      const T x = from_word<T>(b[i]), y = from_word<T>(a[i]);
      squares += y == 2;
      fractional += (x >= 0) & (floor(y) < y) & (y != T(0.5));
    });
    if (op == GODALI_OP_EXP) {
      map<T>([](T x) { return T(inline_exp(x)); });
    } else if (op == GODALI_OP_LOG) {
      map<T>([](T x) { return T(inline_logarithm(x, kLn2, 1)); });
    } else if (squares == count) {
      zip<T>([](T x, T) { return x * x; });
    } else if (fractional == count) {
      zip<T>([](T x, T y) { return T(inline_exp(y * inline_logarithm(x, kLn2, 1))); });
    }
    return op == GODALI_OP_EXP || op == GODALI_OP_LOG || squares == count || fractional == count;
#else
    return false;
#endif
  }

  template <class T>
  GODALI_HD void real_arithmetic(int op, int size) {
    const Word highest = ~Word(0) >> (8 * (sizeof(Word) - size));
    switch (op) {
      case GODALI_OP_ROUND_UNSIGNED:
        if constexpr (kWide) {
          if (size == 8) return map<T>([&](T x) { return round_saturating<Word>(x, 0, highest); });
        }
        [[fallthrough]];
      case GODALI_OP_ROUND_SIGNED: {
        const Signed high = op == GODALI_OP_ROUND_SIGNED ? highest >> 1 : highest;
        const Signed low = op == GODALI_OP_ROUND_SIGNED ? ~high : 0;
        return map<T>([&](T x) { return round_saturating(x, low, high); });
      }
      case GODALI_OP_CANONICAL: {
        const Word not_a_number = ~Word(0) >> (8 * (sizeof(Word) - sizeof(T)) + 1);
        return map<T>([&](T x) { return x == x ? to_word<Word>(x) : not_a_number; });
      }
      case GODALI_OP_ADD:
        return zip<T>([](T x, T y) { return x + y; });
      case GODALI_OP_SUBTRACT:
        return zip<T>([](T x, T y) { return x - y; });
      case GODALI_OP_MULTIPLY:
        return zip<T>([](T x, T y) { return x * y; });
      case GODALI_OP_DIVIDE:
        return zip<T>([](T x, T y) { return x / y; });
      case GODALI_OP_FABS:
        return map<T>([](T x) { return fabs(x); });
      case GODALI_OP_FLOOR:
        return map<T>([](T x) { return floor(x); });
      case GODALI_OP_CEIL:
        return map<T>([](T x) { return ceil(x); });
      case GODALI_OP_SQRT:
        return map<T>([](T x) { return sqrt(x); });
      default:
        if (vectorised<T>(op)) return;
        return zip<T>([&](T x, T y) { return T(elementary(op, op > GODALI_OP_ATAN2 ? y : x, y)); });
    }
  }

  template <class T>
  GODALI_HD void integer_arithmetic(int op) {
    switch (op) {
      case GODALI_OP_ADD:
        return zip<Word>([](Word x, Word y) { return x + y; });
      case GODALI_OP_SUBTRACT:
        return zip<Word>([](Word x, Word y) { return x - y; });
      case GODALI_OP_MULTIPLY:
        return zip<Word>([](Word x, Word y) { return x * y; });
      case GODALI_OP_DIVIDE:
#ifndef __CUDACC__
        // Doubles divide 32-bit integers exactly, and in vectors.
        if constexpr (!kWide) {
          return zip<T>([](T x, T y) {
            const bool trivial = Word(y) + 1 <= 1;
            return Word(T(double(x) / (trivial ? 1 : y))) * (trivial ? y : 1);
          });
        }
#endif
        return zip<T>([](T x, T y) { return divide_integers(x, y); });
      default:
        return zip<T>([](T x, T y) { return integer_power(x, y); });
    }
  }

  template <class T>
  GODALI_HD void arithmetic(int op, int size) {
    switch (op) {
      case GODALI_OP_TO_FLOAT:
        return map<T>([](T x) { return float(x); });
      case GODALI_OP_TO_DOUBLE:
        if constexpr (kWide) map<T>([](T x) { return double(x); });
        return;
      // A NaN on the left gives the right, on either device.
      case GODALI_OP_MIN:
        return zip<T>([](T x, T y) { return x < y ? x : y; });
      case GODALI_OP_MAX:
        return zip<T>([](T x, T y) { return x > y ? x : y; });
      case GODALI_OP_EQUAL:
        return zip<T>([](T x, T y) { return x == y; });
      case GODALI_OP_LESS:
        return zip<T>([](T x, T y) { return x < y; });
      case GODALI_OP_AT_MOST:
        return zip<T>([](T x, T y) { return x <= y; });
    }
    if constexpr (std::is_floating_point_v<T>) {
      real_arithmetic<T>(op, size);
    } else {
      integer_arithmetic<T>(op);
    }
  }

  GODALI_HD void execute(const godali_instruction instruction, const godali_operand* operands,
                         Word (*temporaries)[kChunk]) {
    const int op = instruction.op, kind = instruction.kind, size = instruction.size;
    const uint32_t index = instruction.index;
    if (op <= GODALI_OP_RECALL) assign(b, a);
    switch (op) {
      case GODALI_OP_LOAD:
        return gather(operands[index], size, start, count, a);
      case GODALI_OP_OFFSETS:
        return find_offsets(operands[index], seek(operands[index], start), start, count, a);
      case GODALI_OP_IMMEDIATE:
        return map<Word>([&](Word) { return instruction.immediate; });
      case GODALI_OP_RECALL:
        return assign(a, temporaries[index]);
      case GODALI_OP_RECALL_UNDER:
        return assign(b, temporaries[index]);
      case GODALI_OP_SAVE:
        return assign(temporaries[index], a);
      case GODALI_OP_SWAP:
        return each_slot(count, [&](int i) {
          const Word was = a[i];
          a[i] = b[i], b[i] = was;
        });
      case GODALI_OP_SELECT:
        return each_slot(count, [&](int i) { a[i] ^= (a[i] ^ b[i]) & -temporaries[index][i]; });
      case GODALI_OP_EXTEND:
        return extend(kind, size);
      case GODALI_OP_PACK_HALF:
        return map<float>([](float x) { return pack<Half>(x); });
      case GODALI_OP_UNPACK_HALF:
        return map<Word>([](Word x) { return to_float(Half{uint16_t(x)}); });
      case GODALI_OP_PACK_BFLOAT:
        return map<float>([](float x) { return pack<BFloat16>(x); });
      case GODALI_OP_UNPACK_BFLOAT:
        return map<Word>([](Word x) { return to_float(BFloat16{uint16_t(x)}); });
      case GODALI_OP_LOOK_UP:
        return look_up(operands[index].address, size, instruction.immediate);
      case GODALI_OP_MIX:
        return mix(operands[index]);
      case GODALI_OP_UNIFORM:
      case GODALI_OP_NORMAL:
      case GODALI_OP_POISSON:
        return draw(op, *at<const uint64_t>(operands[index].address));
      case GODALI_OP_AND:
        return zip<Word>([](Word x, Word y) { return x & y; });
      case GODALI_OP_OR:
        return zip<Word>([](Word x, Word y) { return x | y; });
      case GODALI_OP_XOR:
        return zip<Word>([](Word x, Word y) { return x ^ y; });
    }
    if constexpr (kWide) {
      if (kind == GODALI_UNSIGNED) return arithmetic<uint64_t>(op, size);
      if (kind == GODALI_DOUBLE) return arithmetic<double>(op, size);
    }
    if (kind == GODALI_FLOAT) return arithmetic<float>(op, size);
    arithmetic<Signed>(op, size);
  }

  template <class Short>
  static GODALI_HD uint16_t pack(float value) {
    Short packed;
    store(packed, canonical(value));
    return packed.bits;
  }
};

template <class Word>
GODALI_HD void run_program(const godali_pointwise& sample, uint32_t tile, NoShared&) {
  const godali_pointwise s = sample;
  const uint32_t first = tile * GODALI_POINTWISE_TILE;
  const int elements = lesser<uint32_t>(s.elements - first, GODALI_POINTWISE_TILE);
  each_index<kThreads>((elements + kChunk - 1) / kChunk, [&](int chunk) {
    // The temporaries are apart because their varying index would keep a and b out of registers.
    alignas(kChunkAlignment) Word temporaries[GODALI_POINTWISE_TEMPORARIES][kChunk];
    Machine<Word> machine;
    machine.start = first + chunk * kChunk;
    machine.count = lesser(elements - chunk * kChunk, kChunk);
    each_slot(machine.count, [&](int i) { machine.a[i] = machine.b[i] = 0; });
    GODALI_ROLLED
    for (uint32_t n = 0; n < s.instructions; n++) {
      machine.execute(at<const godali_instruction>(s.program)[n],
                      at<const godali_operand>(s.operands), temporaries);
    }
    as_size<Word>(s.target_size, s.target, [&](auto* target) {
      store_chunk(target + machine.start, machine.count, machine.a);
    });
  });
}

}  // namespace
}  // namespace godali

GODALI_KERNEL(pointwise_32, godali::run_program<uint32_t>, godali_pointwise, godali::NoShared,
              godali::kThreads)
GODALI_KERNEL(pointwise_64, godali::run_program<uint64_t>, godali_pointwise, godali::NoShared,
              godali::kThreads)

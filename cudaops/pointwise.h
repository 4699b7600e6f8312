// The programs of the pointwise primitive: a machine with two registers, a and b, each of which
// holds a value for every element of a chunk of the result.
#pragma once

#include "launch.h"

enum {
  GODALI_POINTWISE_DIMS = 6,
  GODALI_POINTWISE_TEMPORARIES = 8,
  GODALI_POINTWISE_TILE = 12288,  // elements
};

// How an instruction reads the registers. Narrower types are held widened to one of these.
enum { GODALI_SIGNED, GODALI_UNSIGNED, GODALI_FLOAT, GODALI_DOUBLE };

enum {
  // These move a to b, and then set a.
  GODALI_OP_LOAD,       // the operand's elements of `size` bytes, extended with zeros
  GODALI_OP_OFFSETS,    // the offsets that a load would read
  GODALI_OP_IMMEDIATE,  // the instruction's own value
  GODALI_OP_RECALL,     // a temporary

  GODALI_OP_RECALL_UNDER,  // b = temporary
  GODALI_OP_SAVE,          // temporary = a
  GODALI_OP_SWAP,
  GODALI_OP_SELECT,  // a = temporary ? b : a

  // Conversions of a.
  GODALI_OP_EXTEND,  // wraps to `size` bytes, and extends with the sign if the kind is signed
  GODALI_OP_PACK_HALF,
  GODALI_OP_UNPACK_HALF,
  GODALI_OP_PACK_BFLOAT,
  GODALI_OP_UNPACK_BFLOAT,
  GODALI_OP_TO_FLOAT,
  GODALI_OP_TO_DOUBLE,
  GODALI_OP_ROUND_SIGNED,  // to an integer of `size` bytes, saturating
  GODALI_OP_ROUND_UNSIGNED,
  GODALI_OP_CANONICAL,

  // a = f(a), with a table that the operand points to.
  GODALI_OP_LOOK_UP,  // entries of `size` bytes; the one at index `immediate` is for all others
  GODALI_OP_MIX,      // a matrix of 3 by 4 for each triple of elements
  GODALI_OP_UNIFORM,  // a is a counter, and the table holds a key
  GODALI_OP_NORMAL,
  GODALI_OP_POISSON,  // b is the mean

  // a = f(b, a)
  GODALI_OP_ADD,
  GODALI_OP_SUBTRACT,
  GODALI_OP_MULTIPLY,
  GODALI_OP_DIVIDE,
  GODALI_OP_MIN,
  GODALI_OP_MAX,
  GODALI_OP_EQUAL,
  GODALI_OP_LESS,
  GODALI_OP_AT_MOST,
  GODALI_OP_AND,
  GODALI_OP_OR,
  GODALI_OP_XOR,
  GODALI_OP_POW,
  GODALI_OP_ATAN2,

  // a = f(a), of floating-point numbers.
  GODALI_OP_FABS,
  GODALI_OP_FLOOR,
  GODALI_OP_CEIL,
  GODALI_OP_SQRT,
  GODALI_OP_CBRT,
  GODALI_OP_EXP,
  GODALI_OP_LOG,
  GODALI_OP_LOG2,
  GODALI_OP_LOG10,
  GODALI_OP_SIN,
  GODALI_OP_COS,
  GODALI_OP_TAN,
  GODALI_OP_ASIN,
  GODALI_OP_ACOS,
  GODALI_OP_ATAN,
  GODALI_OP_SINH,
  GODALI_OP_COSH,
  GODALI_OP_TANH,
  GODALI_OP_ASINH,
  GODALI_OP_ACOSH,
  GODALI_OP_ATANH,
};

typedef struct {
  uint64_t immediate;
  uint32_t index;  // of an operand or a temporary
  uint8_t op, kind, size, unused;
} godali_instruction;

// Maps the result's elements to offsets. The dimensions multiply to its size, innermost first.
typedef struct {
  uint64_t address;
  uint32_t rank, unused;
  uint32_t extent[GODALI_POINTWISE_DIMS], stride[GODALI_POINTWISE_DIMS];
} godali_operand;

typedef struct {
  uint64_t program, operands, target;
  uint32_t instructions, elements, target_size, unused;
} godali_pointwise;

#ifdef __cplusplus
extern "C" {
#endif
extern const godali_kernel godali_kernel_pointwise_32, godali_kernel_pointwise_64;
#ifdef __cplusplus
}
#endif

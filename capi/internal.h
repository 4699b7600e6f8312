// What the C and Go halves of the library share.
#pragma once

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stdlib.h>

#include "godali.h"

// Whether this process was forked after the library was loaded. Go would hang in it.
bool in_forked_child(void);

// Copies the message, which needs no terminator.
godali_error* new_error(int32_t code, const char* message, size_t length);

// A tensor on loan through DLPack, in both forms. Either deleter calls give_back.
typedef struct loan {
  DLManagedTensorVersioned versioned;
  DLManagedTensor legacy;
  void (*give_back)(struct loan*);
  uintptr_t owner;
  struct loan* next;
  int64_t extents[];  // the shape, then the strides
} loan;

// Returns NULL for want of memory. The loan is given back to the queue that take_returned empties.
loan* new_loan(uintptr_t owner, uintptr_t address, int32_t device_id, int32_t dtype, int32_t ndim,
               const int64_t* shape);

// Sleeps until a loan is given back.
void await_returned(void);

// Takes the list of loans that were given back. If there are any, end_returns must follow.
loan* take_returned(void);
void end_returns(void);

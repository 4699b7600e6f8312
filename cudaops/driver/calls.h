// Driver calls that gorgonia.org/cu lacks, or that are too frequent to make one by one from Go.
#pragma once

#include <cuda.h>
#include <stdint.h>

// What a thread must get back when it leaves our context.
typedef struct {
  CUresult result;
  CUstreamCaptureMode capture_mode;
} driver_visit;

typedef enum { DRIVER_COPY, DRIVER_LAUNCH, DRIVER_RECORD, DRIVER_WAIT } driver_action;

typedef struct {
  driver_action action;
  unsigned threads, shared_bytes;
  uintptr_t handle;         // a function or an event
  uintptr_t first, second;  // a copy's destination and source, or a kernel's arguments
  size_t size;              // bytes or thread blocks
} driver_step;

driver_visit driver_enter(uintptr_t context);
void driver_leave(driver_visit visit);
CUresult driver_allow_shared(uintptr_t function, int bytes);
// Stops at the first step that fails, and stores its index.
CUresult driver_submit(uintptr_t context, uintptr_t stream, const driver_step* steps, size_t count,
                       size_t* failed);

//go:build cuda

#include "calls.h"

driver_visit driver_enter(uintptr_t context) {
  driver_visit visit = {cuCtxPushCurrent((CUcontext)context), CU_STREAM_CAPTURE_MODE_RELAXED};
  // In any other mode our allocations and waits would break a CUDA graph that the host program is
  // capturing on another thread.
  if (visit.result == CUDA_SUCCESS) cuThreadExchangeStreamCaptureMode(&visit.capture_mode);
  return visit;
}

void driver_leave(driver_visit visit) {
  CUcontext ours;
  cuThreadExchangeStreamCaptureMode(&visit.capture_mode);
  cuCtxPopCurrent(&ours);
}

CUresult driver_allow_shared(uintptr_t function, int bytes) {
  if (bytes == 0) return CUDA_SUCCESS;
  return cuFuncSetAttribute((CUfunction)function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                            bytes);
}

static CUresult enqueue(CUstream stream, driver_step step) {
  switch (step.action) {
    case DRIVER_COPY:
      if (step.size == 0) return CUDA_SUCCESS;
      return cuMemcpyAsync(step.first, step.second, step.size, stream);
    case DRIVER_LAUNCH: {
      if (step.size == 0) return CUDA_SUCCESS;
      if (step.size > INT32_MAX) return CUDA_ERROR_INVALID_VALUE;
      void* arguments[] = {&step.first, &step.second};
      return cuLaunchKernel((CUfunction)step.handle, step.size, 1, 1, step.threads, 1, 1,
                            step.shared_bytes, stream, arguments, NULL);
    }
    case DRIVER_RECORD:
      return cuEventRecord((CUevent)step.handle, stream);
    case DRIVER_WAIT:
      return cuStreamWaitEvent(stream, (CUevent)step.handle, 0);
  }
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_submit(uintptr_t context, uintptr_t stream, const driver_step* steps, size_t count,
                       size_t* failed) {
  *failed = 0;
  driver_visit visit = driver_enter(context);
  if (visit.result != CUDA_SUCCESS) return visit.result;
  CUresult result = CUDA_SUCCESS;
  for (size_t i = 0; i < count && result == CUDA_SUCCESS; i++) {
    result = enqueue((CUstream)stream, steps[i]);
    *failed = i;
  }
  driver_leave(visit);
  return result;
}

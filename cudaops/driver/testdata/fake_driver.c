// A libcuda.so.1 whose one GPU is host memory. Like the real one it refuses work from a thread
// with no context. FAKE_VERSION and FAKE_INIT are what cuDriverGetVersion and cuInit give.
#include <cuda.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local int depth;

#define IN_CONTEXT(work) return depth == 1 ? ((work), CUDA_SUCCESS) : CUDA_ERROR_INVALID_CONTEXT

CUresult cuInit(unsigned flags) { return FAKE_INIT; }
CUresult cuDriverGetVersion(int* version) { return *version = FAKE_VERSION, CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult error, const char** text) { return *text = "fake", 0; }
CUresult cuDeviceGetCount(int* count) { return *count = 1, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* name, int size, CUdevice device) { return strcpy(name, "Fake"), 0; }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  return *value = 8, CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return *context = malloc(1), CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext context) { return depth++, CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext* context) { return depth--, CUDA_SUCCESS; }
CUresult cuCtxGetCurrent(CUcontext* context) { return *context = depth ? (void*)&depth : NULL, 0; }
CUresult cuCtxGetDevice(CUdevice* device) { IN_CONTEXT(*device = 0); }
CUresult cuCtxSynchronize(void) { IN_CONTEXT(0); }
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) { return CUDA_SUCCESS; }

CUresult cuMemAlloc(CUdeviceptr* addr, size_t size) {
  if (size > 1 << 30) return CUDA_ERROR_OUT_OF_MEMORY;
  IN_CONTEXT(*addr = (CUdeviceptr)malloc(size));
}
CUresult cuMemFree(CUdeviceptr addr) { IN_CONTEXT(free((void*)addr)); }
CUresult cuMemHostAlloc(void** addr, size_t size, unsigned flags) {
  IN_CONTEXT(*addr = malloc(size));
}
CUresult cuMemFreeHost(void* addr) { IN_CONTEXT(free(addr)); }
CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream stream) {
  IN_CONTEXT(memcpy((void*)dst, (void*)src, size));
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) { IN_CONTEXT(*stream = malloc(1)); }
CUresult cuStreamDestroy(CUstream stream) { IN_CONTEXT(free(stream)); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) { IN_CONTEXT(0); }
CUresult cuEventCreate(CUevent* event, unsigned flags) { IN_CONTEXT(*event = malloc(1)); }
CUresult cuEventDestroy(CUevent event) { IN_CONTEXT(free(event)); }
CUresult cuEventRecord(CUevent event, CUstream stream) { IN_CONTEXT(0); }
CUresult cuEventQuery(CUevent event) { IN_CONTEXT(0); }
CUresult cuEventSynchronize(CUevent event) { IN_CONTEXT(0); }
CUresult cuEventElapsedTime(float* milliseconds, CUevent from, CUevent to) {
  IN_CONTEXT(*milliseconds = 1);
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (memcmp(image, "\x50\xed\x55\xba", 4) != 0) return CUDA_ERROR_INVALID_IMAGE;
  IN_CONTEXT(*module = malloc(1));
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return CUDA_ERROR_NOT_FOUND;
}

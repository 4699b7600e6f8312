// DLPack tensors. Their deleters run on any thread, with any lock held, so they only enqueue.
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "internal.h"

static _Atomic(loan*) returned;
static sem_t any_returned;
static atomic_int returns_under_way;
static atomic_bool exiting;

__attribute__((constructor)) static void init_queue(void) { sem_init(&any_returned, 0, 0); }

static void enqueue(loan* tensor) {
  if (in_forked_child()) return;
  loan* head = atomic_load(&returned);
  do {
    tensor->next = head;
  } while (!atomic_compare_exchange_weak(&returned, &head, tensor));
  if (!head) sem_post(&any_returned);
}

void await_returned(void) { sem_wait(&any_returned); }

loan* take_returned(void) {
  atomic_fetch_add(&returns_under_way, 1);
  loan* list = atomic_load(&exiting) ? NULL : atomic_exchange(&returned, NULL);
  if (!list) end_returns();
  return list;
}

void end_returns(void) { atomic_fetch_sub(&returns_under_way, 1); }

// Returning a loan calls the CUDA driver, which must not happen while exit() takes it apart.
static void stop_returns(void) {
  if (in_forked_child()) return;
  atomic_store(&exiting, true);
  for (int ms = 0; ms < 1000 && atomic_load(&returns_under_way) > 0; ms++) usleep(1000);
}

// Handlers run in reverse order, so ours is registered late: after the driver's.
static void watch_exit(void) { atexit(stop_returns); }

static void delete_versioned(DLManagedTensorVersioned* self) {
  loan* tensor = self->manager_ctx;
  tensor->give_back(tensor);
}

static void delete_legacy(DLManagedTensor* self) {
  loan* tensor = self->manager_ctx;
  tensor->give_back(tensor);
}

static DLDataType dlpack_type(int32_t dtype) {
  if (dtype == GODALI_BOOL) return (DLDataType){kDLBool, 8, 1};
  if (dtype == GODALI_BFLOAT16) return (DLDataType){kDLBfloat, 16, 1};
  if (dtype >= GODALI_FLOAT16) return (DLDataType){kDLFloat, 16 << (dtype - GODALI_FLOAT16), 1};
  if (dtype >= GODALI_INT8) return (DLDataType){kDLInt, 8 << (dtype - GODALI_INT8), 1};
  return (DLDataType){kDLUInt, 8 << (dtype - GODALI_UINT8), 1};
}

loan* new_loan(uintptr_t owner, uintptr_t address, int32_t device_id, int32_t dtype, int32_t ndim,
               const int64_t* shape) {
  static pthread_once_t first_gpu_loan = PTHREAD_ONCE_INIT;
  bool on_gpu = device_id != GODALI_HOST;
  if (on_gpu) pthread_once(&first_gpu_loan, watch_exit);

  loan* tensor = calloc(1, sizeof *tensor + 2 * (size_t)ndim * sizeof(int64_t));
  if (!tensor) return NULL;
  uint64_t stride = 1;
  for (int32_t d = ndim - 1; d >= 0; d--) {
    tensor->extents[d] = shape[d];
    tensor->extents[ndim + d] = stride;
    stride *= shape[d] > 0 ? shape[d] : 1;
  }
  DLTensor view = {.data = (void*)address,
                   .device = {on_gpu ? kDLCUDA : kDLCPU, on_gpu ? device_id : 0},
                   .ndim = ndim,
                   .dtype = dlpack_type(dtype),
                   .shape = tensor->extents,
                   .strides = tensor->extents + ndim};
  // Nothing that is newer than 1.0 is used.
  tensor->versioned = (DLManagedTensorVersioned){
      .version = {1, 0}, .manager_ctx = tensor, .deleter = delete_versioned, .dl_tensor = view};
  tensor->legacy =
      (DLManagedTensor){.dl_tensor = view, .manager_ctx = tensor, .deleter = delete_legacy};
  tensor->give_back = enqueue;
  tensor->owner = owner;
  return tensor;
}

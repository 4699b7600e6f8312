// DLPack capsules for the Python binding; this is no part of the public interface.
//
// A capsule's destructor cannot be a ctypes callback: it may run while an exception is pending, or
// after the interpreter has dropped its modules. The symbols are weak, as other hosts lack them.
#include "internal.h"

#define FROM_PYTHON __attribute__((weak))
FROM_PYTHON void* PyCapsule_New(void* pointer, const char* name, void (*destructor)(void*));
FROM_PYTHON int PyCapsule_IsValid(void* capsule, const char* name);
FROM_PYTHON void* PyCapsule_GetPointer(void* capsule, const char* name);
FROM_PYTHON void* PyErr_NoMemory(void);
FROM_PYTHON int Py_IsInitialized(void);
FROM_PYTHON int PyGILState_Ensure(void);
FROM_PYTHON void PyGILState_Release(int state);
FROM_PYTHON void Py_IncRef(void* object);
FROM_PYTHON void Py_DecRef(void* object);

static const char versioned_name[] = "dltensor_versioned";
static const char legacy_name[] = "dltensor";

// A consumer renames the capsule that it takes. None of these calls touches the error indicator.
static void destroy_capsule(void* capsule) {
  if (PyCapsule_IsValid(capsule, versioned_name)) {
    DLManagedTensorVersioned* tensor = PyCapsule_GetPointer(capsule, versioned_name);
    tensor->deleter(tensor);
  } else if (PyCapsule_IsValid(capsule, legacy_name)) {
    DLManagedTensor* tensor = PyCapsule_GetPointer(capsule, legacy_name);
    tensor->deleter(tensor);
  }
}

// Wraps a tensor that godali_batch_to_dlpack or its legacy form gave.
void* godali_python_capsule(void* tensor, bool versioned) {
  return PyCapsule_New(tensor, versioned ? versioned_name : legacy_name, destroy_capsule);
}

static void drop_object(loan* tensor) {
  if (Py_IsInitialized()) {
    int state = PyGILState_Ensure();
    Py_DecRef((void*)tensor->owner);
    PyGILState_Release(state);
  }
  free(tensor);
}

// Wraps memory that a Python object owns, such as the array that a TensorCPU was made from.
void* godali_python_capsule_of_object(void* owner, uintptr_t address, int32_t device_id,
                                      const godali_view* view, bool versioned) {
  loan* tensor =
      new_loan((uintptr_t)owner, address, device_id, view->dtype, view->ndim, view->shape);
  if (!tensor) return PyErr_NoMemory();
  Py_IncRef(owner);
  tensor->give_back = drop_object;
  return godali_python_capsule(versioned ? (void*)&tensor->versioned : &tensor->legacy, versioned);
}

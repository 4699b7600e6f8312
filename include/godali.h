/* The C interface of godali. It is C99, and needs no CUDA header.
 *
 * Errors. A function that can fail returns NULL, or an error that the caller frees. On failure it
 * has written none of its results.
 *
 * Handles are numbers that are never used twice. One that is zero, released or of another kind
 * gives GODALI_INVALID_HANDLE. Objects keep alive what they need, so they may be released in any
 * order.
 *
 * Structs with a `size` field may grow at their end. Zero them, then set `size` to their sizeof.
 * The library keeps no pointer that it is given beyond the call.
 *
 * Threads. Every function may be called from any thread, on any handle. In a process forked after
 * the library was loaded, each gives GODALI_FORKED.
 *
 * Waits take a timeout in milliseconds, which is endless if negative. After GODALI_TIMEOUT the work
 * goes on, and the call may be repeated.
 */
#ifndef GODALI_H_
#define GODALI_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Grows when something is added. A library serves the headers up to its own version. */
#define GODALI_ABI_VERSION 1

/* Returns the GODALI_ABI_VERSION of the library. */
int32_t godali_abi_version(void);

/* Errors */

typedef struct godali_error godali_error;

enum {
  GODALI_FAILED = 1, /* building failed, or one batch did */
  GODALI_INVALID_ARGUMENT = 2,
  GODALI_INVALID_HANDLE = 3,
  GODALI_TIMEOUT = 4,
  GODALI_OUT_OF_MEMORY = 5,
  GODALI_CLOSED = 6,
  GODALI_FORKED = 7,
  GODALI_INTERNAL = 8 /* a bug in godali */
};

/* Returns one of the codes above, or 0 for NULL. */
int32_t godali_error_code(const godali_error* error);
/* Returns text that lives as long as the error. */
const char* godali_error_message(const godali_error* error);
void godali_error_free(godali_error* error);

/* Values */

/* Element types. */
enum {
  GODALI_UINT8 = 0,
  GODALI_UINT16 = 1,
  GODALI_UINT32 = 2,
  GODALI_UINT64 = 3,
  GODALI_INT8 = 4,
  GODALI_INT16 = 5,
  GODALI_INT32 = 6,
  GODALI_INT64 = 7,
  GODALI_FLOAT16 = 8,
  GODALI_FLOAT32 = 9,
  GODALI_FLOAT64 = 10,
  GODALI_BOOL = 11,
  GODALI_BFLOAT16 = 64
};

/* Devices. */
enum { GODALI_CPU = 0, GODALI_GPU = 1 };

/* The device_id of host memory, and of a pipeline without a GPU. */
#define GODALI_HOST (-1)

/* A cudaStream_t or CUstream. Zero and the per-thread stream both mean the legacy default stream,
 * which is ordered with either. */
typedef uintptr_t godali_stream;

/* Dense, row-major samples of one type and one number of dimensions. */
typedef struct {
  size_t size;
  int32_t dtype;
  int32_t device_id; /* a GPU, or GODALI_HOST */
  int32_t count;
  int32_t ndim;
  int32_t uniform;       /* if set, all samples have the first shape, and no other is needed */
  const int64_t* shapes; /* ndim extents for each sample */
  const char* layout;    /* names the dimensions, as in "HWC"; may be NULL or empty */
  void* data;            /* the samples, one after the other ... */
  void* const* samples;  /* ... or, if this is not NULL, the start of each */
} godali_data;

/* Gives the number of GPUs, which is 0 without a driver. */
godali_error* godali_gpu_count(int32_t* count);

/* Gives the GPU of the calling thread's CUDA context, or 0 if it has none. */
godali_error* godali_gpu_current(int32_t* device_id);

/* Copies bytes between any two of host memory and the memory of a GPU, after the work that the
 * stream holds, and waits for the copy. */
godali_error* godali_gpu_copy(int32_t device_id, void* to, const void* from, size_t bytes,
                              godali_stream stream);

/* Graphs */

/* One call of an operator. It never changes, and may be part of several pipelines. */
typedef struct {
  uint64_t id;
} godali_node;

/* A result of a node, wanted on a device. To move the data, change the device. */
typedef struct {
  godali_node node;
  int32_t index;
  int32_t device;
} godali_output;

/* The types of an argument's values. */
enum {
  GODALI_ARGUMENT_INT = 1,    /* int64_t; for booleans and enumerations too */
  GODALI_ARGUMENT_FLOAT = 2,  /* double */
  GODALI_ARGUMENT_STRING = 3, /* const char* */
  GODALI_ARGUMENT_OUTPUT = 4  /* one godali_output, which has a value for each sample */
};

/* The count of an argument that is one value, not a list. */
#define GODALI_SCALAR (-1)

typedef struct {
  size_t size;
  const char* name;
  int32_t type;
  int32_t count;
  const void* values;
} godali_argument;

typedef struct {
  size_t size;
  const char* operator_name; /* as under Python's fn, such as "decoders.image" */
  const char* device;        /* "cpu", "gpu" or "mixed"; NULL follows the inputs */
  const char* name;          /* identifies a reader in its pipeline; may be NULL */
  const char* origin;        /* "file:line", for errors that show only later; may be NULL */
  const godali_output* inputs;
  const godali_argument* arguments;
  int32_t input_count;
  int32_t argument_count;
} godali_call;

/* Checks a call and makes its node. It reads no file. */
godali_error* godali_node_create(const godali_call* call, godali_node* node);

/* Gives the number of a node's results, and the device that they are on. */
godali_error* godali_node_outputs(godali_node node, int32_t* count, int32_t* device);

godali_error* godali_node_release(godali_node node);

/* Batches */

/* An output of one run. It is complete, is never overwritten while a handle or an exported tensor
 * refers to it, and may outlive its pipeline. */
typedef struct {
  uint64_t id;
} godali_batch;

/* Describes a batch, with `data` set and every sample's shape given. Set `size` first. The pointers
 * are valid until the handle is released. */
godali_error* godali_batch_describe(godali_batch batch, godali_data* data);

/* Gives where each sample came from, such as its file, valid until the handle is released. */
godali_error* godali_batch_sources(godali_batch batch, const char* const** sources);

/* Writes, for each of the batch's `count` samples, the index that it would have if no bad sample
 * had been skipped. */
godali_error* godali_batch_places(godali_batch batch, int32_t* places, int32_t count);

/* Says that the stream works on the batch: its memory is not reused before the work that the stream
 * holds when the handle is released. The stream must exist until then. */
godali_error* godali_batch_use_on(godali_batch batch, godali_stream stream);

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/* Part of a batch's memory, seen as one dense, row-major tensor. */
typedef struct {
  size_t size;
  size_t offset; /* in bytes */
  const int64_t* shape;
  int32_t ndim;
  int32_t dtype;
} godali_view;

/* Exports a view without a copy. The tensor keeps the memory until its deleter is called, and then
 * until the consumer's stream has done the work that it holds. The deleter never blocks. */
godali_error* godali_batch_to_dlpack(godali_batch batch, const godali_view* view,
                                     godali_stream stream,
                                     struct DLManagedTensorVersioned** tensor);

/* The same for consumers older than DLPack 1.0. */
godali_error* godali_batch_to_dlpack_legacy(godali_batch batch, const godali_view* view,
                                            godali_stream stream, struct DLManagedTensor** tensor);

godali_error* godali_batch_release(godali_batch batch);

/* Pipelines */

/* Makes batches, in order, ahead of their use. */
typedef struct {
  uint64_t id;
} godali_pipeline;

/* What becomes of a batch with a bad sample. One that would be empty gets one substitute. */
enum {
  GODALI_RAISE = 0,     /* it gives an error */
  GODALI_SKIP = 1,      /* it is shorter */
  GODALI_SUBSTITUTE = 2 /* another sample takes the place */
};

/* Only batch_size and the outputs must be set. */
typedef struct {
  size_t size;
  const godali_output* outputs;
  const godali_node* preserved; /* nodes that run even if no output needs them */
  int32_t output_count;
  int32_t preserved_count;
  int32_t batch_size;
  int32_t threads;        /* 0 follows the CPU quota */
  int32_t prefetch_depth; /* 0 means 2 */
  int32_t no_fuse;        /* turns the graph passes off, which changes no result */
  /* If NULL, a graph that asks for a GPU gets the calling thread's current one, or runs on the CPU
   * with a warning if there is none. */
  const int32_t* device_id;
  const int64_t* seed;  /* if NULL, each pipeline gets another */
  int64_t memory_limit; /* in bytes of GPU memory, or of host memory without a GPU; 0 is none */
  /* The most bad samples that are passed over; after that, a batch with a new one gives an error.
   * NULL sets no limit. */
  const int64_t* max_errors;
  int32_t on_error;
  /* If not zero, a pipeline with one reader and the same batch size. The new pipeline's samples
   * have that reader's order and identity, and if it uses the reader's node, the dataset is not
   * listed again. Closing the guide waits until the new pipeline is closed. */
  godali_pipeline guide;
} godali_options;

typedef struct {
  size_t size;
  int64_t seed;
  int32_t device_id;
  int32_t threads;
  int32_t output_count;
} godali_pipeline_info;

/* Starts to build a pipeline, which may take long, as it lists datasets. Other functions wait for
 * that, and return its error. */
godali_error* godali_pipeline_create(const godali_options* options, godali_pipeline* pipeline);

/* Waits until the pipeline is built, and describes it. Set `size` first. */
godali_error* godali_pipeline_describe(godali_pipeline pipeline, int32_t timeout_ms,
                                       godali_pipeline_info* info);

/* Queues a copy of a batch for an "external_source" node. Data on a GPU is read after the work that
 * the stream holds. It is not read once the call has returned. */
godali_error* godali_pipeline_feed(godali_pipeline pipeline, godali_node source,
                                   const godali_data* data, godali_stream stream);

/* Starts on the next batches, and does not wait for them. */
godali_error* godali_pipeline_prefetch(godali_pipeline pipeline);

/* Gives the next batch of each of the pipeline's `count` outputs. If a batch gives an error, as one
 * with a bad sample does by default, the next call gives the next batch. */
godali_error* godali_pipeline_run(godali_pipeline pipeline, int32_t timeout_ms,
                                  godali_batch* batches, int32_t count);

/* Makes the next batch the first of an epoch. Data that was fed is discarded. */
godali_error* godali_pipeline_set_epoch(godali_pipeline pipeline, int64_t epoch);

/* Makes all readers behave from now on as with pad_last_batch. It serves a consumer that cuts off
 * or drops an epoch's last batch, and would else lose the next epoch's first samples. */
godali_error* godali_pipeline_pad_epochs(godali_pipeline pipeline);

/* The key of a random operator: the one that it has as the rank-th random operator of a pipeline
 * with this seed, or, if the rank is negative, with this "seed" argument. */
typedef struct {
  int64_t seed;
  int64_t rank;
} godali_key;

/* Makes the next batch the one that follows `position` samples, and gives each random operator but
 * the readers its key, in the order their nodes were made. Unless `ahead` is set, a batch is from
 * now on made only when it is asked for. Data that was fed is discarded. */
godali_error* godali_pipeline_seek(godali_pipeline pipeline, int64_t position,
                                   const godali_key* keys, int32_t count, int32_t ahead);

/* Gives, as JSON that the caller frees with godali_text_free, the pipeline's place: that after the
 * batches that were given, less the last `unused` ones, which the caller has only fetched ahead. */
godali_error* godali_pipeline_checkpoint(godali_pipeline pipeline, int32_t unused, char** text);

/* Goes on from a checkpoint of the same graph and datasets. Threads, devices, the batch size and
 * the number of shards may differ. Data that was fed is discarded. */
godali_error* godali_pipeline_restore(godali_pipeline pipeline, const char* text);

/* The reports of a pipeline. */
enum {
  GODALI_REPORT_PLAN = 1,     /* text for people: the plan after fusion, with its devices */
  GODALI_REPORT_STATS = 2,    /* JSON: where time and memory go */
  GODALI_REPORT_TRACE = 3,    /* JSON: a timeline of the latest batches, which Perfetto opens */
  GODALI_REPORT_READERS = 4,  /* JSON: each reader's epoch size and shard, by its name */
  GODALI_REPORT_WARNINGS = 5, /* text for people, empty if there is nothing to warn of */
  GODALI_REPORT_PROGRESS = 6, /* JSON: each reader's epoch and its place in it, by its name */
  GODALI_REPORT_ERRORS = 7    /* JSON: the source, operator and cause of each bad sample so far */
};

/* Gives a report, which the caller frees with godali_text_free. */
godali_error* godali_pipeline_report(godali_pipeline pipeline, int32_t report, char** text);
void godali_text_free(char* text);

/* Stops the pipeline, and waits until it has freed everything but the batches that are held. */
godali_error* godali_pipeline_close(godali_pipeline pipeline, int32_t timeout_ms);

/* Releases the handle. A pipeline that is not closed yet closes in the background. */
godali_error* godali_pipeline_release(godali_pipeline pipeline);

#ifdef __cplusplus
}
#endif

#endif /* GODALI_H_ */

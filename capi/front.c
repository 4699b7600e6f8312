// The exported functions. Each keeps a forked child out of Go, and otherwise passes the call on.
#include <pthread.h>
#include <string.h>

#include "_cgo_export.h"

static bool forked;

static void note_fork(void) { forked = true; }

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, note_fork);
}

bool in_forked_child(void) { return forked; }

struct godali_error {
  int32_t code;
  const char* message;
};

// These two are never freed.
static godali_error no_memory = {GODALI_OUT_OF_MEMORY, "out of host memory"};
static godali_error after_fork = {
    GODALI_FORKED,
    "godali cannot be used in a process that was forked after its parent had used godali: fork "
    "earlier, or start the process afresh, as multiprocessing's \"spawn\" method does"};

godali_error* new_error(int32_t code, const char* message, size_t length) {
  godali_error* error = calloc(1, sizeof *error + length + 1);
  if (!error) return &no_memory;
  error->code = code;
  error->message = memcpy(error + 1, message, length);
  return error;
}

int32_t godali_error_code(const godali_error* error) { return error ? error->code : 0; }

const char* godali_error_message(const godali_error* error) { return error ? error->message : ""; }

void godali_error_free(godali_error* error) {
  if (error != &no_memory && error != &after_fork) free(error);
}

void godali_text_free(char* text) { free(text); }

int32_t godali_abi_version(void) { return GODALI_ABI_VERSION; }

#define ENTER(call) (forked ? &after_fork : (call))

godali_error* godali_gpu_count(int32_t* count) { return ENTER(gpuCount(count)); }

godali_error* godali_gpu_current(int32_t* device_id) { return ENTER(gpuCurrent(device_id)); }

godali_error* godali_gpu_copy(int32_t device_id, void* to, const void* from, size_t bytes,
                              godali_stream stream) {
  return ENTER(gpuCopy(device_id, (uintptr_t)to, (uintptr_t)from, bytes, stream));
}

godali_error* godali_node_create(const godali_call* call, godali_node* node) {
  return ENTER(nodeCreate((godali_call*)call, node));
}

godali_error* godali_node_outputs(godali_node node, int32_t* count, int32_t* device) {
  return ENTER(nodeOutputs(node.id, count, device));
}

godali_error* godali_node_release(godali_node node) { return ENTER(nodeRelease(node.id)); }

godali_error* godali_batch_describe(godali_batch batch, godali_data* data) {
  return ENTER(batchDescribe(batch.id, data));
}

godali_error* godali_batch_sources(godali_batch batch, const char* const** sources) {
  return ENTER(batchSources(batch.id, (char***)sources));
}

godali_error* godali_batch_places(godali_batch batch, int32_t* places, int32_t count) {
  return ENTER(batchPlaces(batch.id, places, count));
}

godali_error* godali_batch_use_on(godali_batch batch, godali_stream stream) {
  return ENTER(batchUseOn(batch.id, stream));
}

godali_error* godali_batch_to_dlpack(godali_batch batch, const godali_view* view,
                                     godali_stream stream, DLManagedTensorVersioned** tensor) {
  return ENTER(batchLend(batch.id, (godali_view*)view, stream, tensor, NULL));
}

godali_error* godali_batch_to_dlpack_legacy(godali_batch batch, const godali_view* view,
                                            godali_stream stream, DLManagedTensor** tensor) {
  return ENTER(batchLend(batch.id, (godali_view*)view, stream, NULL, tensor));
}

godali_error* godali_batch_release(godali_batch batch) { return ENTER(batchRelease(batch.id)); }

godali_error* godali_pipeline_create(const godali_options* options, godali_pipeline* pipeline) {
  return ENTER(pipelineCreate((godali_options*)options, pipeline));
}

godali_error* godali_pipeline_describe(godali_pipeline pipeline, int32_t timeout_ms,
                                       godali_pipeline_info* info) {
  return ENTER(pipelineDescribe(pipeline.id, timeout_ms, info));
}

godali_error* godali_pipeline_feed(godali_pipeline pipeline, godali_node source,
                                   const godali_data* data, godali_stream stream) {
  return ENTER(pipelineFeed(pipeline.id, source.id, (godali_data*)data, stream));
}

godali_error* godali_pipeline_prefetch(godali_pipeline pipeline) {
  return ENTER(pipelinePrefetch(pipeline.id));
}

godali_error* godali_pipeline_run(godali_pipeline pipeline, int32_t timeout_ms,
                                  godali_batch* batches, int32_t count) {
  return ENTER(pipelineRun(pipeline.id, timeout_ms, batches, count));
}

godali_error* godali_pipeline_set_epoch(godali_pipeline pipeline, int64_t epoch) {
  return ENTER(pipelineSetEpoch(pipeline.id, epoch));
}

godali_error* godali_pipeline_seek(godali_pipeline pipeline, int64_t position,
                                   const godali_key* keys, int32_t count, int32_t ahead) {
  return ENTER(pipelineSeek(pipeline.id, position, (godali_key*)keys, count, ahead));
}

godali_error* godali_pipeline_pad_epochs(godali_pipeline pipeline) {
  return ENTER(pipelinePadEpochs(pipeline.id));
}

godali_error* godali_pipeline_checkpoint(godali_pipeline pipeline, int32_t unused, char** text) {
  return ENTER(pipelineCheckpoint(pipeline.id, unused, text));
}

godali_error* godali_pipeline_restore(godali_pipeline pipeline, const char* text) {
  return ENTER(pipelineRestore(pipeline.id, (char*)text));
}

godali_error* godali_pipeline_report(godali_pipeline pipeline, int32_t report, char** text) {
  return ENTER(pipelineReport(pipeline.id, report, text));
}

godali_error* godali_pipeline_close(godali_pipeline pipeline, int32_t timeout_ms) {
  return ENTER(pipelineClose(pipeline.id, timeout_ms));
}

godali_error* godali_pipeline_release(godali_pipeline pipeline) {
  return ENTER(pipelineRelease(pipeline.id));
}

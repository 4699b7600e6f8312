//go:build ignore

/* Uses godali.h alone, as a C99 program would. It prints the line of a check that fails. */
#include <dlpack/dlpack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "godali.h"

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define FAILS(code, call) expect(__LINE__, code, call)
#define WORKS(call) FAILS(0, call)

static void fail(int line, const char* what) {
  fprintf(stderr, "line %d: %s\n", line, what);
  exit(1);
}

static void expect(int line, int32_t code, godali_error* error) {
  if (godali_error_code(error) != code) fail(line, godali_error_message(error));
  godali_error_free(error);
}

int main(void) {
  CHECK(godali_abi_version() == GODALI_ABI_VERSION);

  const int64_t yes = 1;
  godali_argument argument = {sizeof argument, "blocked", GODALI_ARGUMENT_INT, GODALI_SCALAR, &yes};
  godali_call call = {.size = sizeof call, .arguments = &argument, .argument_count = 1};
  godali_node source;
  FAILS(GODALI_INVALID_ARGUMENT, godali_node_create(&call, &source));
  call.operator_name = "external_source";
  FAILS(GODALI_INVALID_ARGUMENT, godali_node_create(&call, &source));
  argument.name = "blocking";
  FAILS(GODALI_INVALID_ARGUMENT, godali_node_create(NULL, &source));
  FAILS(GODALI_INVALID_ARGUMENT, godali_node_create(&call, NULL));
  WORKS(godali_node_create(&call, &source));

  godali_output output = {source, 0, GODALI_CPU};
  godali_options options = {.outputs = &output, .output_count = 1, .batch_size = 2};
  godali_pipeline pipeline;
  FAILS(GODALI_INVALID_ARGUMENT, godali_pipeline_create(&options, &pipeline));
  options.size = sizeof options;
  WORKS(godali_pipeline_create(&options, &pipeline));
  godali_pipeline_info info = {.size = sizeof info};
  WORKS(godali_pipeline_describe(pipeline, -1, &info));
  CHECK(info.device_id == GODALI_HOST && info.output_count == 1);

  godali_batch batch;
  FAILS(GODALI_TIMEOUT, godali_pipeline_run(pipeline, 1, &batch, 1));
  float values[] = {1, 2, 3, 4, 5};
  int64_t shapes[] = {2, -3};
  godali_data fed = {sizeof fed, GODALI_FLOAT32, GODALI_HOST, 2, 1, 0, shapes, "X", values, NULL};
  FAILS(GODALI_INVALID_ARGUMENT, godali_pipeline_feed(pipeline, source, &fed, 0));
  shapes[1] = 3;
  WORKS(godali_pipeline_feed(pipeline, source, &fed, 0));
  FAILS(GODALI_INVALID_ARGUMENT, godali_pipeline_run(pipeline, -1, &batch, 2));
  WORKS(godali_pipeline_run(pipeline, -1, &batch, 1));

  char* plan;
  WORKS(godali_pipeline_report(pipeline, GODALI_REPORT_PLAN, &plan));
  CHECK(strstr(plan, "external_source"));
  godali_text_free(plan);
  char* checkpoint;
  FAILS(GODALI_FAILED, godali_pipeline_checkpoint(pipeline, 2, &checkpoint));
  WORKS(godali_pipeline_checkpoint(pipeline, 1, &checkpoint));
  CHECK(strstr(checkpoint, "\"position\":0"));
  WORKS(godali_pipeline_restore(pipeline, checkpoint));
  godali_text_free(checkpoint);
  FAILS(GODALI_INVALID_ARGUMENT, godali_pipeline_restore(pipeline, NULL));
  FAILS(GODALI_FAILED, godali_pipeline_set_epoch(pipeline, -1));
  int32_t places[2];
  FAILS(GODALI_INVALID_ARGUMENT, godali_batch_places(batch, places, 1));
  WORKS(godali_batch_places(batch, places, 2));
  CHECK(places[0] == 0 && places[1] == 1);
  WORKS(godali_node_release(source));
  WORKS(godali_pipeline_close(pipeline, -1));
  FAILS(GODALI_CLOSED, godali_pipeline_run(pipeline, -1, &batch, 1));
  WORKS(godali_pipeline_release(pipeline));

  godali_data made = {.size = sizeof made};
  WORKS(godali_batch_describe(batch, &made));
  CHECK(made.count == 2 && made.ndim == 1 && !made.uniform && made.shapes[1] == 3);
  CHECK(strcmp(made.layout, "X") == 0 && memcmp(made.data, values, sizeof values) == 0);

  godali_view second = {sizeof second, 3 * sizeof(float), &shapes[1], 1, GODALI_FLOAT32};
  struct DLManagedTensorVersioned* tensor;
  FAILS(GODALI_INVALID_ARGUMENT, godali_batch_to_dlpack(batch, &second, 0, &tensor));
  second.offset = 2 * sizeof(float);
  WORKS(godali_batch_to_dlpack(batch, &second, 0, &tensor));
  WORKS(godali_batch_release(batch));
  CHECK(tensor->version.major == 1 && ((float*)tensor->dl_tensor.data)[2] == 5);
  tensor->deleter(tensor);

  FAILS(GODALI_INVALID_HANDLE, godali_batch_release(batch));
  FAILS(GODALI_INVALID_HANDLE, godali_node_release(source));
  FAILS(GODALI_INVALID_HANDLE, godali_pipeline_prefetch(pipeline));
  FAILS(GODALI_INVALID_HANDLE, godali_pipeline_prefetch((godali_pipeline){0}));
  return 0;
}

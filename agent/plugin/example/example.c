// Records one request: example RING HOST TARGET
// Build: cc example.c $(pkg-config --cflags --libs edgetop)
#include <edgetop.h>
#include <stdio.h>
#include <string.h>

static edgetop_text text(const char* string) { return (edgetop_text){string, strlen(string)}; }

int main(int argc, char** argv) {
  if (argc != 4) {
    fprintf(stderr, "usage: %s RING HOST TARGET\n", argv[0]);
    return 2;
  }
  edgetop_writer* writer = edgetop_open(argv[1]);  // once in each worker thread or process
  if (writer == NULL) return 1;

  const edgetop_field region = {text("region"), text("eu")};  // the plan's key "$region"
  const edgetop_request request = {
      .host = text(argv[2]),
      .method = text("GET"),
      .target = text(argv[3]),
      .client = text("192.0.2.7"),
      .status = 200,
      .body_bytes = 512,
      .fields = &region,
      .field_count = 1,
  };
  const int error = edgetop_record(writer, &request);  // after each response
  if (error != 0) fprintf(stderr, "%s: dropped: %s\n", argv[1], strerror(error));

  edgetop_close(writer);
  return error != 0;
}

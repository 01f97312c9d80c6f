/* Prints the first column of the query that it is given. */
#include <stdio.h>
#include <stdlib.h>
#include <tiercel/tiercel.h>

static void check(tiercel_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", tiercel_error_message(error));
  exit(1);
}

int main(int count, char** arguments) {
  tiercel_database* database;
  tiercel_connection* connection;
  tiercel_result* result;
  bool has_row;
  check(tiercel_open("", &database));
  check(tiercel_connect(database, &connection));
  check(tiercel_query(connection, arguments[count - 1], &result));
  for (check(tiercel_next_row(result, &has_row)); has_row; check(tiercel_next_row(result, &has_row))) {
    const char* text;
    check(tiercel_get_text(result, 0, &text, NULL));
    puts(text);
  }
  tiercel_result_free(result);
  tiercel_disconnect(connection);
  tiercel_close(database);
  return 0;
}

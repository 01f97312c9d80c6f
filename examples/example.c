/* Loads a table, reads the rows of a prepared query, and looks at an error. */
#include <stdio.h>
#include <stdlib.h>
#include <tiercel/tiercel.h>

static void check(tiercel_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", tiercel_error_message(error));
  tiercel_error_free(error);
  exit(EXIT_FAILURE);
}

static void print_rows(tiercel_result* result) {
  bool has_row = false;
  for (check(tiercel_next_row(result, &has_row)); has_row; check(tiercel_next_row(result, &has_row))) {
    const char* city = NULL;
    double mean = 0;
    check(tiercel_get_text(result, 0, &city, NULL));
    check(tiercel_get_double(result, 1, &mean));
    printf("%s %g\n", city, mean);
  }
}

int main(void) {
  tiercel_database* database = NULL;
  tiercel_connection* connection = NULL;
  check(tiercel_open(":memory:", &database));
  check(tiercel_connect(database, &connection));
  check(tiercel_query(connection,
                      "CREATE TABLE readings (city VARCHAR, celsius DOUBLE);"
                      "INSERT INTO readings VALUES ('Oslo', 3), ('Oslo', 6), ('Oslo', -99), ('Lima', 19.5)",
                      NULL));

  tiercel_statement* statement = NULL;
  tiercel_result* result = NULL;
  check(tiercel_prepare(
      connection, "SELECT city, avg(celsius) FROM readings WHERE celsius > ? GROUP BY ALL ORDER BY ALL", &statement));
  check(tiercel_bind_double(statement, 1, -90));
  check(tiercel_execute(statement, &result));
  print_rows(result);

  tiercel_error* error = tiercel_query(connection, "SELECT celcius FROM readings", NULL);
  puts(tiercel_error_message(error));
  tiercel_error_free(error);

  tiercel_result_free(result);
  tiercel_statement_free(statement);
  tiercel_disconnect(connection);
  tiercel_close(database);
  return EXIT_SUCCESS;
}

// Loads a table, reads typed rows from a query with a parameter, and looks at an error.
#include <iostream>
#include <tiercel/tiercel.hpp>

int main() {
  tiercel::Connection connection = tiercel::Database().connect();
  connection.execute("CREATE TABLE readings (city VARCHAR, celsius DOUBLE)");

  tiercel::Statement insert = connection.prepare("INSERT INTO readings VALUES (?, ?)");
  insert.execute("Oslo", 3);
  insert.execute("Oslo", 6);
  insert.execute("Lima", 19.5);
  insert.execute("Lima", std::nullopt);

  const char* means = "SELECT city, avg(celsius) FROM readings WHERE celsius > ? GROUP BY ALL ORDER BY ALL";
  for (auto [city, mean] : connection.query(means, -90).rows<std::string_view, double>()) {
    std::cout << city << ' ' << mean << '\n';
  }

  try {
    connection.execute("SELECT celcius FROM readings");
  } catch (const tiercel::Error& error) {
    std::cout << error.what() << '\n';
  }
}

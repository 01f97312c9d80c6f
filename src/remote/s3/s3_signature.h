// AWS Signature Version 4. libcurl has one too, but what it signs differs among the versions that a host may have.
#pragma once

#include "remote/http_client.h"
#include "remote/s3/s3_settings.h"

namespace tiercel {

// Adds the headers that sign a request. The path and the query of `url` are in canonical form: encoded by
// percent_encode(), with the parameters in order and each followed by "=".
void sign_s3_request(const S3Settings& settings, std::chrono::sys_seconds now, const HttpExchange& exchange,
                     const Url& url, HttpHeaders& headers);

}  // namespace tiercel

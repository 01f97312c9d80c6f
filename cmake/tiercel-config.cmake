# For find_package(tiercel): defines tiercel::tiercel and tiercel::static.
include(${CMAKE_CURRENT_LIST_DIR}/tiercel-targets.cmake)

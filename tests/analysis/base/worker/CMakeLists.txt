add_executable(test-moody-worker moody_worker.cpp)
target_link_libraries(test-moody-worker PRIVATE mpils_worker)
mpils_test(worker SOURCES worker_test.cpp USES mpils_worker mpils_test_support NEEDS test-moody-worker product)

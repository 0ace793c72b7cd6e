headroom_benchmark(modbus_bench USES config mock_meters test_support PkgConfig::modbus)

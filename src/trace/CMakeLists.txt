tw_layer(tw_trace SOURCES Collector.cpp Report.cpp PUBLIC tw_support)
target_compile_definitions(tw_trace PUBLIC TW_PERF_TRACE=$<BOOL:${TTLANG_ENABLE_PERF_TRACE}>)

if(TTLANG_ENABLE_PERF_TRACE)
  tw_layer(tw_trace_views
    SOURCES BundleViews.cpp ChromeTrace.cpp Derived.cpp DeviceLog.cpp EventLog.cpp Figures.cpp
            Format.cpp LineProfile.cpp MeshViews.cpp Page.cpp PerfSummary.cpp Perfetto.cpp
            Slices.cpp Verdict.cpp ZoneProfile.cpp
    PUBLIC tw_trace
    PRIVATE fmt::fmt-header-only nlohmann_json::nlohmann_json)
  target_include_directories(tw_trace_views SYSTEM PRIVATE ${TW_PROTOZERO})
  # Each file would otherwise compile the same templates of the two libraries again.
  set_target_properties(tw_trace_views PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  tw_resources(page page)
endif()

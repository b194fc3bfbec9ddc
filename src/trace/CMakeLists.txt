tw_layer(tw_trace SOURCES Report.cpp PUBLIC tw_support)

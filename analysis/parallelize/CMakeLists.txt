mpils_library(parallelize USES mpils_rules)

# The files are short and share their containers, so they compile in groups.
set_target_properties(mpils_parallelize PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(symbols.cpp memory.cpp words.cpp updates.cpp rows.cpp dependence.cpp
                            syntax.cpp PROPERTIES UNITY_GROUP basics)
set_source_files_properties(control.cpp loops.cpp kernels.cpp places.cpp planes.cpp values.cpp calls.cpp library.cpp
                            PROPERTIES UNITY_GROUP interpreter)
set_source_files_properties(build.cpp macros.cpp threads.cpp unseen.cpp PROPERTIES UNITY_GROUP text)
set_source_files_properties(layout.cpp names.cpp needs.cpp plan.cpp placement.cpp PROPERTIES UNITY_GROUP plan)
set_source_files_properties(helper_texts.cpp helpers.cpp writer.cpp bounds.cpp root.cpp verdicts.cpp parallelize.cpp
                            PROPERTIES UNITY_GROUP writer)

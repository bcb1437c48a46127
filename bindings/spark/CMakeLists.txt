# The native half of the Spark jar; build-jar makes the whole. JNI's headers are the same for every
# 64-bit Linux, so the host's JDK serves a cross build too.
find_program(SLUICE_JAVAC javac HINTS ENV JAVA_HOME PATH_SUFFIXES bin REQUIRED)
file(REAL_PATH ${SLUICE_JAVAC} javac)
cmake_path(SET jdk NORMALIZE ${javac}/../..)

add_library(sluice_jni MODULE jni/column.c jni/memory.c jni/native.c jni/query.c)
target_include_directories(sluice_jni SYSTEM PRIVATE ${jdk}/include ${jdk}/include/linux)
target_compile_features(sluice_jni PRIVATE c_std_11)
target_link_libraries(sluice_jni PRIVATE sluice::sluice)
target_link_options(sluice_jni PRIVATE ${SLUICE_HIDE_DEPENDENCIES})
set_target_properties(sluice_jni PROPERTIES C_VISIBILITY_PRESET hidden)

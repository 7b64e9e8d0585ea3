# find_package(Sylvite) gives the target Sylvite::sylvite, for #include <sylvite.h>.
include("${CMAKE_CURRENT_LIST_DIR}/SylviteTargets.cmake")

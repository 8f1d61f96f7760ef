find_package(nlohmann_json 3.11 REQUIRED)

# Apart from the viewer, so that a lamina program that was built without one still renders its sessions.
lamina_add_library(session src/json_fields.cpp src/session.cpp)
target_link_libraries(lamina_session PUBLIC lamina::io lamina::render $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

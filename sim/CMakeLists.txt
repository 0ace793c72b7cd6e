# Job files, which `predict`, `screen` and `energy` read in every build.
headroom_library(sim_traces FOLDERS traces USES sim config hal_files)
headroom_library(sim_history FOLDERS history USES sim_traces)
headroom_library(sim USES policy)
headroom_optimise_fully(sim)

if(HEADROOM_WITH_SIMULATOR)
  headroom_library(sim_replay FOLDERS report plan experiments USES sim_traces Threads::Threads)
  headroom_library(sim_standin FOLDERS standin USES hal_processes)
  headroom_library(sim_rig FOLDERS rig USES config hal_processes sim_replay sim_standin)
  headroom_library(sim_faults FOLDERS faults USES sim_rig)
endif()

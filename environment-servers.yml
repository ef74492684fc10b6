# The real servers and clients that tests run against. They stand apart, so that their libraries
# do not decide the versions of ours.
name: headgate-servers
channels:
  - conda-forge
dependencies:
  - postgresql
  - psqlodbc
  - seaweedfs=4.09 # 4.18 takes no writes for 15 s after each start
  - openssh
  - openjdk=21
  - maven

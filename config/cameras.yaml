# What `camera:=NAME` stands for: the driver's registered topics, and RViz's fixed frame.
generic:
  color_topic: color/image
  depth_topic: depth/image
  camera_info_topic: depth/camera_info
  rectified: true
  frame: camera_link
realsense:
  color_topic: /camera/camera/color/image_raw
  depth_topic: /camera/camera/aligned_depth_to_color/image_raw
  camera_info_topic: /camera/camera/aligned_depth_to_color/camera_info
  rectified: true
  frame: camera_link
azure_kinect:
  color_topic: /rgb/image_raw
  depth_topic: /depth_to_rgb/image_raw
  camera_info_topic: /depth_to_rgb/camera_info
  rectified: false
  frame: camera_base
kinect2:
  color_topic: /kinect2/qhd/image_color_rect
  depth_topic: /kinect2/qhd/image_depth_rect
  camera_info_topic: /kinect2/qhd/camera_info
  rectified: true
  frame: kinect2_link
openni2:
  color_topic: /camera/rgb/image_raw
  depth_topic: /camera/depth/image_raw
  camera_info_topic: /camera/depth/camera_info
  rectified: true
  frame: camera_link
orbbec:
  color_topic: /camera/color/image_raw
  depth_topic: /camera/depth/image_raw
  camera_info_topic: /camera/depth/camera_info
  rectified: false
  frame: camera_link

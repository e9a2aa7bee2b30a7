# The mirrors in one depth image, whose header this is. Value k in the mask is mirrors[k - 1].

std_msgs/Header header
Mirror[] mirrors
